// Package registry lists the SDK providers.
package registry

import (
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/providers"
	"updraft/providers/coverage"
)

// Registry finds the SDK provider of a type. It is safe for concurrent use.
type Registry struct {
	providers map[string]func() providers.Provider
}

// New returns the providers that act with cfg. Declarations and clients are made on first use.
func New(cfg aws.Config) *Registry {
	r := &Registry{providers: map[string]func() providers.Provider{}}
	for _, entry := range entries() {
		r.providers[entry.Name] = sync.OnceValue(func() providers.Provider { return entry.Provider(cfg) })
	}
	return r
}

// Provider returns the provider of a type, or nil if it has none.
func (r *Registry) Provider(typeName string) providers.Provider {
	if provider, ok := r.providers[typeName]; ok {
		return provider()
	}
	return nil
}

// Types returns the names of the types that have a provider, sorted.
func (r *Registry) Types() []string { return slices.Sorted(maps.Keys(r.providers)) }

// Coverage returns what each provider declares. The coverage table is generated from it.
func Coverage() []coverage.Type {
	var rows []coverage.Type
	for _, entry := range entries() {
		rows = append(rows, entry.Coverage())
	}
	return rows
}

// Differences is the drift that a type's provider would report if it read actual. It is false if there is no provider.
func Differences(typeName string, declared, actual providers.Properties) ([]providers.Difference, bool) {
	for _, entry := range entries() {
		if entry.Name == typeName {
			return entry.Differences(declared, actual), true
		}
	}
	return nil, false
}
