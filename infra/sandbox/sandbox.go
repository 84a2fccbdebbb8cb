// Package sandbox runs a whole installation, and an account to deploy to, in memory on one loopback port.
package sandbox

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// Sandbox is a running simulation.
type Sandbox struct{ url string }

// Start returns once the sandbox serves. It runs until Close; ctx bounds only the start.
func Start(context.Context, Config) (*Sandbox, error) {
	return nil, errors.New("start the sandbox: it has no workflow to run yet")
}

// URL is the endpoint for every service.
func (s *Sandbox) URL() string { return s.url }

// AWSConfig reaches the sandbox from outside, with dummy credentials.
func (s *Sandbox) AWSConfig() aws.Config { return aws.Config{Region: Region, BaseEndpoint: &s.url} }

// Close stops everything that the sandbox started.
func (s *Sandbox) Close() error { return nil }
