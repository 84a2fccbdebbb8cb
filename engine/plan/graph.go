package plan

import (
	"slices"

	"updraft/engine/state"
)

// link numbers the steps, which are in order, and connects them. order lists every address after all that it
// needs. An address that is no step passes its own needs on, so that order through it is kept.
func link(steps []Step, order []string, needs func(address string) []string, base state.Contents) {
	addHosts(steps, base)
	addInlined(steps, base)
	addRests(steps, base)
	index := make(map[string]int, len(steps))
	for i := range steps {
		index[steps[i].Resource.Address] = i
	}
	through := make(map[string][]int, len(order))
	for _, address := range order {
		var upstream []int
		for _, need := range needs(address) {
			upstream = append(upstream, through[need]...)
		}
		slices.Sort(upstream)
		through[address] = slices.Compact(upstream)
		i, isStep := index[address]
		if !isStep {
			continue
		}
		step := &steps[i]
		step.Needs, through[address] = through[address], []int{i}
		reads, exprs := step.Resource.Reads, any(step.Resource.Properties)
		if policies := step.Resource.Policies; len(policies) > 0 {
			reads, exprs = slices.Concat(reads, ReadsOf(policies)), []any{map[string]any(step.Resource.Properties), map[string]any(policies)}
		}
		for _, read := range reads {
			if from, ok := index[read]; ok && from < i {
				step.FromSteps = set(step.FromSteps, read, from)
			} else if record := base.Resources[read]; record != nil {
				step.FromRecords = set(step.FromRecords, read, trimForReader(record, attributesIn(exprs, read)))
				step.addHost(record)
			}
		}
	}
	connect(steps)
}

// connect fills in indexes and dependents from needs.
func connect(steps []Step) {
	for i := range steps {
		steps[i].Index = i
		for at, need := range steps[i].Needs {
			dependent := Dependent{Index: i, Address: steps[i].Resource.Address}
			if len(steps[i].Needs) > widestJoin {
				steps[need].Abridged = true
			} else {
				dependent.Others = slices.Delete(slices.Clone(steps[i].Needs), at, at+1)
			}
			steps[need].Dependents = append(steps[need].Dependents, dependent)
		}
	}
}

// trimForReader is a record with only what a reader needs.
func trimForReader(record *state.Record, attributes []string) *state.Record {
	out := record.Copy()
	out.Attempted, out.Declaration, out.Properties, out.Attributes = nil, state.Declaration{}, nil, nil
	for _, name := range attributes {
		if v := attributeOf(record, name); v != nil {
			out.Attributes = set(out.Attributes, name, v)
		}
	}
	return out
}

// attributesIn lists the attributes of one resource that an expression reads.
func attributesIn(expr any, address string) []string {
	var names []string
	for _, read := range collectReads(expr) {
		if read.address == address && read.attribute != "" {
			names = append(names, read.attribute)
		}
	}
	return names
}

func set[V any](m map[string]V, key string, v V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = v
	return m
}

// sorted orders nodes after what they need. Records written by different deploys can form a cycle; the edge
// that would close one is ignored.
func sorted[N comparable](nodes []N, needs func(N) []N) []N {
	wanted := make(map[N]bool, len(nodes))
	for _, node := range nodes {
		wanted[node] = true
	}
	order := make([]N, 0, len(nodes))
	var visit func(N)
	visit = func(node N) {
		if !wanted[node] {
			return
		}
		wanted[node] = false
		for _, need := range needs(node) {
			visit(need)
		}
		order = append(order, node)
	}
	for _, node := range nodes {
		visit(node)
	}
	return order
}

func recordOrder(contents state.Contents) []string {
	return sorted(contents.Addresses(), func(address string) []string { return contents.Resources[address].Needs })
}
