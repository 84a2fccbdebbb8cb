package step

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"updraft/engine/plan"
	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/providers"
	"updraft/schema"
)

// resolveDraft gives what a provider gets for a draft, and notes in the draft what its secret references stood for.
// As on CloudFormation, an update for any reason sends their current values. A secret that a create-only property
// of kept reads stays as it was, so that its rotation never replaces the resource.
func (x *execution) resolveDraft(ctx context.Context, draft *state.Record, sent map[string]any, kept *state.Record) (value.Map, error) {
	known := value.Map{}
	if facts := schema.Lookup(draft.Type); kept != nil && facts != nil {
		for _, path := range slices.Concat(facts.CreateOnly, facts.ConditionalCreateOnly) {
			_, _ = template.ResolveReferences(value.At(sent, path), func(ref template.Reference) (any, error) {
				if secret := kept.Referenced[referenceKey(ref)]; secret != nil {
					known[referenceKey(ref)] = secret
				}
				return nil, nil
			}) // a malformed reference is reported below
		}
	}
	draft.Referenced = known
	return x.withSecrets(ctx, draft.Type, sent, known)
}

// resolvePrior gives a record's properties as AWS got them. A secret that is not on record and is gone by now must
// not stop an update or a delete; its reference then stands in.
func (x *execution) resolvePrior(ctx context.Context, record *state.Record, properties map[string]any) map[string]any {
	known := value.Map{}
	maps.Copy(known, record.Referenced)
	if resolved, err := x.withSecrets(ctx, record.Type, properties, known); err == nil && resolved != nil {
		return plain(resolved)
	}
	return properties
}

// withSecrets resolves the secret dynamic references of properties, from known or else from the account, and adds
// what it reads to known. It returns nil if there are none. As on CloudFormation, a custom resource gets them as
// they are written.
func (x *execution) withSecrets(ctx context.Context, typeName string, properties map[string]any, known value.Map) (value.Map, error) {
	if route.Custom(typeName) || !plan.HasReference(properties) {
		return nil, nil
	}
	resolved, err := template.ResolveReferences(properties, func(ref template.Reference) (any, error) {
		if ref.Service == template.ServiceSSM {
			return nil, nil
		}
		key := referenceKey(ref)
		if known[key] == nil {
			text, err := x.account.Secret(ctx, ref)
			if err != nil {
				return nil, err
			}
			known[key] = value.Secret{Value: text}
			x.secrets = append(x.secrets, known[key])
		}
		return known[key], nil
	})
	out, _ := resolved.(map[string]any)
	return out, err
}

// referenceKey is a digest, since a reference that came in a NoEcho value is itself secret.
func referenceKey(ref template.Reference) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(ref.Text)))
}

// readBack gives what AWS has shown in the places of a record's secrets. A custom resource's Data has no such places.
func readBack(record *state.Record, seen *providers.Observation) []any {
	if route.Custom(record.Type) {
		return nil
	}
	declared := map[string]any(record.Properties)
	return append(plan.SecretsReadBack(declared, seen.Properties), plan.SecretsReadBack(declared, seen.Attributes)...)
}
