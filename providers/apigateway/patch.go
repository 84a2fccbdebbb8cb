package apigateway

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"updraft/providers/internal/kit"
)

// patch is the operations of one update call. API Gateway refuses to remove what is not there, so lists and
// maps are patched from what the account has, which also makes a patch safe to build again.
type patch []types.PatchOperation

// scalar is a property that is written by replacing one path. An absent value is sent as "", which clears it.
type scalar struct {
	property, path string
	value          any
}

func (s scalar) text() string { return kit.To[string](s.value) }

func (p *patch) add(op types.Op, path string, value *string) {
	*p = append(*p, types.PatchOperation{Op: op, Path: &path, Value: value})
}

func (p *patch) replace(path, value string) { p.add(types.OpReplace, path, &value) }

func (p *patch) remove(path string) { p.add(types.OpRemove, path, nil) }

// changed replaces the scalars that have to be written.
func (p *patch) changed(o *kit.Operation, scalars ...scalar) {
	for _, s := range scalars {
		if o.Changed(s.property) {
			p.replace(s.path, s.text())
		}
	}
}

// members patches a list whose items are named by value. Adding comes first, since some may not be empty.
func (p *patch) members(path string, add, remove []string) {
	for _, member := range add {
		p.add(types.OpAdd, path, &member)
	}
	for _, member := range remove {
		p.add(types.OpRemove, path, &member)
	}
}

// entries patches a map. newKey is the operation that the path takes for a key that it lacks.
func (p *patch) entries(path string, live, desired map[string]string, dropped []string, newKey types.Op) {
	for _, key := range kit.Keys(desired) {
		value := desired[key]
		if old, ok := live[key]; !ok {
			p.add(newKey, path+"/"+escape(key), &value)
		} else if old != value {
			p.replace(path+"/"+escape(key), value)
		}
	}
	for _, key := range dropped {
		if _, ok := live[key]; ok {
			p.remove(path + "/" + escape(key))
		}
	}
}

// escape makes a key one segment of a JSON pointer.
func escape(key string) string { return strings.NewReplacer("~", "~0", "/", "~1").Replace(key) }

// dropped returns the keys that the template no longer has.
func dropped[P, V any](c *kit.Call[client, P], entries func(*P) map[string]V) []string {
	_, remove := kit.Diff(c, entries)
	return remove
}

// against returns the members that live lacks, and those that it has and the template no longer does.
func against[P any](c *kit.Call[client, P], live []string, members func(*P) []string) (add, remove []string) {
	_, remove = kit.DiffSet(c, members)
	add = slices.Compact(slices.Sorted(slices.Values(members(c.Props))))
	return slices.DeleteFunc(add, func(member string) bool { return slices.Contains(live, member) }),
		slices.DeleteFunc(remove, func(member string) bool { return !slices.Contains(live, member) })
}
