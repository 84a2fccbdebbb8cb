// Package ci holds deploy.sh, a CI job that has only the AWS CLI, and its test.
package ci
