package template

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A nested stack can read what others in the graph give: an export, or an SSM parameter. So all that it needs is
// loaded before it. Where the template does not say that it needs the giver, that shows only once both are loaded;
// Load then starts again with a hint. Either way, the order of the keys decides nothing.

// hints say what to load before a question is answered.
type hints struct {
	// exporters has the address of the nested stack that exports a name.
	exporters map[string]string
	// makers has the address of the resource, or of the nested stack around it, that makes what a stack looks up.
	makers map[lookup]string
}

// lookup is a question that the nested stack at an address asks, with the key of the thing in loader.makers.
type lookup struct{ address, key string }

// loadWithNeeds loads a resource and all that it needs, however indirectly. It reports whether all of that is
// loaded, which it is not if it leads to one that is being loaded.
func (l *loader) loadWithNeeds(address string) bool {
	d := l.byAddress[address]
	if d == nil {
		return false
	}
	if d.load(); d.loaded && !d.followed {
		d.followed = true
		all := true
		for _, need := range d.Needs {
			all = l.loadWithNeeds(need) && all
		}
		d.complete = all
	}
	return d.complete
}

// loadHinted loads the resource at an address, after the nested stacks around it that are not under way.
func (l *loader) loadHinted(address string) {
	for i, c := range address + "/" {
		if c == '/' && l.loadWithNeeds(address[:i]) {
			return
		}
	}
}

// makerBefore returns the resource that makes the thing of a key before a nested stack starts, or nil.
func (l *loader) makerBefore(holder *declaration, key string) *declaration {
	asked := lookup{holder.Address, key}
	if address, hinted := l.hints.makers[asked]; hinted {
		l.loadHinted(address)
	}
	maker := l.makers[key]
	if maker == nil || !maker.complete {
		l.unanswered[asked] = true
		return nil
	}
	holder.inherited = append(holder.inherited, maker.Address)
	return maker
}

// learn adds hints for what was asked before its giver was loaded, and reports whether there are new ones.
func (l *loader) learn() bool {
	before := len(l.hints.exporters) + len(l.hints.makers)
	maps.Copy(l.hints.exporters, l.lateExports)
	inOrder := func(a, b lookup) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(a.key, b.key))
	}
	for _, asked := range slices.SortedFunc(maps.Keys(l.unanswered), inOrder) {
		maker, holder := l.makers[asked.key], l.byAddress[asked.address]
		if maker == nil {
			continue
		}
		for maker.stack.holder != nil && !isWithin(holder.Address, maker.stack.address) {
			maker = maker.stack.holder
		}
		// What is made by the stack itself, or after it, is read as it is now.
		if _, hinted := l.hints.makers[asked]; !hinted && !l.follows(maker, holder.Address) {
			l.hints.makers[asked], holder.Needs = maker.Address, append(holder.Needs, maker.Address)
		}
	}
	return len(l.hints.exporters)+len(l.hints.makers) > before
}

// isWithin reports whether an address is another, or is inside the nested stack that the other is.
func isWithin(address, outer string) bool {
	rest, found := strings.CutPrefix(address, outer)
	return found && (rest == "" || rest[0] == '/')
}

// upstream visits a resource and all that it needs, each once, until found says to stop.
func (l *loader) upstream(d *declaration, found func(*declaration) bool) bool {
	l.walks++
	var visit func(d *declaration) bool
	visit = func(d *declaration) bool {
		if d == nil || d.walk == l.walks {
			return false
		}
		d.walk = l.walks
		return found(d) || slices.ContainsFunc(d.Needs, func(address string) bool { return visit(l.byAddress[address]) })
	}
	return visit(d)
}

// follows reports whether a resource is, or needs, what is at or inside an address.
func (l *loader) follows(d *declaration, address string) bool {
	return l.upstream(d, func(need *declaration) bool { return isWithin(need.Address, address) })
}
