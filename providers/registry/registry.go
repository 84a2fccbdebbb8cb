// Package registry lists the SDK providers.
package registry

import (
	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/providers"
)

// Registry finds the SDK provider of a type. It is safe for concurrent use.
type Registry struct{ cfg aws.Config }

// New returns the providers that act with cfg. Clients are made on first use.
func New(cfg aws.Config) *Registry { return &Registry{cfg: cfg} }

// Provider returns the provider of a type, or nil if it has none.
func (r *Registry) Provider(typeName string) providers.Provider { return nil }

// Types returns the names of the types that have a provider, sorted.
func (r *Registry) Types() []string { return nil }
