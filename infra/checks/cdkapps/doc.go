// Package cdkapps tests that apps which real CDK synthesizes deploy unchanged. It is apart from the other
// end-to-end tests because it links CDK and needs Node.
package cdkapps
