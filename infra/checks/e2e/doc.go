// Package e2e tests the product through uploads to a sandbox, with the AWS SDK alone.
package e2e
