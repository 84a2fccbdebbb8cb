package simulation

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

// everything is the options that consent to the loss of any data that a stack holds.
func (p *player) everything(stack string) []string {
	options := []string{"force-stateful-recreation=true"}
	if s := p.state(stack); s != nil && len(s.Resources) > 0 {
		options = append(options, "allow-delete="+strings.Join(s.Addresses(), ","))
	}
	return options
}

// mayWait waits for a report two times in three, so that what comes next sometimes crosses its run.
func (p *player) mayWait(report string) {
	if p.IntN(3) > 0 {
		p.await(report)
	}
}

// pickThing returns nil if the account has nothing that fits. Strangers' and custom resources never do.
func (p *player) pickThing(fits func(t *thing) bool) *thing {
	p.mu.Lock()
	defer p.mu.Unlock()
	var found []*thing
	for _, id := range slices.Sorted(maps.Keys(p.account.things)) {
		if t := p.account.find(id); t != nil && t.typeName != customType && !strings.Contains(id, strangerMark) && fits(t) {
			found = append(found, t)
		}
	}
	if found == nil {
		return nil
	}
	return pick(p.Rand, found...)
}

func isCommon(t *thing) bool { return strings.HasPrefix(path.Base(t.id), "Common-") }

func rival(stack string) string { return map[string]string{"Shop": "Till", "Till": "Shop"}[stack] }

// meddle is a person who deletes a resource, and may make another of its name.
func (p *player) meddle() {
	t := cmp.Or(p.pickThing(func(t *thing) bool { return isCommon(t) || p.IntN(4) == 0 }), p.pickThing(func(*thing) bool { return true }))
	if t == nil {
		return
	}
	p.deleteByHand(t)
	if (t.typeName == queueType || t.typeName == groupType) && p.IntN(2) == 0 {
		time.Sleep(time.Minute)
		p.makeByHand(t.typeName, path.Base(t.id))
	}
}

// displace is a person who frees a name, a stack that takes it, and the one that had it and goes on as before.
func (p *player) displace() {
	t := p.pickThing(func(t *thing) bool { return isCommon(t) && t.stack != "" })
	if t == nil {
		return
	}
	first, second := t.stack, rival(t.stack)
	n := nodeFor(t)
	p.graphs[first] = p.graphs[first].having(n).with(n.name, func(n *node) { n.note = pick(p.Rand, "bb", "ccc") })
	p.graphs[second] = p.graphs[second].having(n)
	// The name changes hands between two runs, or while a call about it waits to be made again.
	early := p.IntN(2) == 0
	if early {
		p.strikeNextChange(t, func() string { return p.upkeep(first) })
	}
	p.deleteByHand(t)
	p.mayWait(p.deploy(second, p.graphs[second]))
	if !early {
		p.upkeep(first)
	}
}

// strikeNextChange starts a run, and returns once the next call to change a resource has met a fault, or the run is over.
func (p *player) strikeNextChange(t *thing, start func() (report string)) {
	f, struck := fault{pick(p.Rand, retried, exhausted, runsOn, stopped, throttled), p.IntN(3) == 0}, false
	var usual func(*sandbox.Call, string) fault
	p.locked(func() {
		usual = p.fault
		p.fault = func(c *sandbox.Call, id string) fault {
			if struck || c.Own || reads(c) || !bytes.Contains(c.Body, []byte(path.Base(t.id)+`"`)) {
				return usual(c, id)
			}
			struck = true
			return f
		}
	})
	report := start()
	p.until("a call to strike", func() (over bool) { p.locked(func() { over = struck }); return over || !p.unanswered(report) })
	p.locked(func() { p.fault = usual })
}

// upkeep has a stack act on the resources that it has.
func (p *player) upkeep(stack string) (report string) {
	switch p.IntN(7) {
	case 0, 1:
		return p.destroy(stack)
	case 2:
		return p.upload(pick(p.Rand, "revert/", "accept/")+stack, nil)
	case 3:
		return p.failAndRollBack(stack)
	}
	p.graphs[stack] = p.change(p.graphs[stack])
	return p.deploy(stack, p.graphs[stack])
}

// nodeFor declares a queue or a group that has a common name.
func nodeFor(t *thing) node {
	n := node{kind: fixedName, note: "a", common: true}
	if t.typeName == groupType {
		n.kind = cloudControlTagged
	}
	_, _ = fmt.Sscan(strings.ReplaceAll(strings.TrimPrefix(path.Base(t.id), "Common-"), "-", " "), &n.name, &n.generation) // physicalName wrote it
	return n
}

// having returns the graph with a node added, or put in the place of its namesake.
func (g graph) having(n node) graph {
	if slices.ContainsFunc(g.nodes, func(other node) bool { return other.name == n.name }) {
		return g.with(n.name, func(old *node) { *old = n })
	}
	g.nodes = append(slices.Clip(g.nodes), n)
	return g
}

// adopt imports a resource with a common name: a person's, one that its stack is asked to forget first, or one that
// another stack holds or is making.
func (p *player) adopt(stack string) {
	name := fmt.Sprint("Common-C", p.IntN(2), "-3")
	switch p.IntN(3) {
	case 0:
		p.makeByHand(pick(p.Rand, queueType, groupType), name)
		time.Sleep(p.slow + time.Second)
	case 1:
		n := nodeFor(&thing{typeName: pick(p.Rand, queueType, groupType), id: name})
		p.graphs[rival(stack)] = p.graphs[rival(stack)].having(n)
		report := p.deploy(rival(stack), p.graphs[rival(stack)])
		p.until("a resource to import", func() (made bool) {
			p.locked(func() { made = p.account.find(n.id(stack)) != nil })
			return made || !p.unanswered(report)
		})
	default:
		name = ""
	}
	t := cmp.Or(p.pickThing(func(t *thing) bool { return path.Base(t.id) == name }), p.pickThing(func(t *thing) bool { return isCommon(t) && t.stack != stack }))
	if t == nil {
		return
	}
	n := nodeFor(t)
	if holder := t.stack; holder != "" && name == "" && p.IntN(3) > 0 {
		p.mayWait(p.upload("forget/"+holder, nil, "confirm="+holder, "only="+n.name))
	}
	if s := p.state(stack); s != nil && s.Resources[n.name] != nil {
		p.await(p.upload("forget/"+stack, nil, "confirm="+stack, "only="+n.name))
	}
	if p.IntN(4) == 0 {
		p.importNode(rival(stack), n)
	}
	if p.await(p.importNode(stack, n)).Status == events.Succeeded {
		p.graphs[stack] = p.graphs[stack].having(n)
	}
}

// importNode uploads all that the stack has, as it is recorded, and one resource more.
func (w *world) importNode(stack string, n node) string {
	resources := object{}
	if s := w.state(stack); s != nil {
		for address, record := range s.Resources {
			resources[address] = object{"Type": record.Type, "DeletionPolicy": "Delete", "Properties": record.Properties}
		}
	}
	resources[n.name] = object{"Type": n.typeName(), "DeletionPolicy": "Delete", "Properties": n.properties(stack, n.note)}
	body, err := json.Marshal(object{"Resources": resources})
	require.NoError(w.t, err)
	return w.upload("import/"+stack+".json", body)
}

// failAndRollBack leaves a deploy incomplete, and then undoes it.
func (p *player) failAndRollBack(stack string) (report string) {
	g := p.change(p.graphs[stack])
	g = g.having(node{name: "Bad", kind: pick(p.Rand, noToken, custom), note: poison, needs: []string{pick(p.Rand, g.nodes...).name}})
	p.mayWait(p.deploy(stack, g, "no-rollback=true"))
	time.Sleep(time.Second)
	return p.upload("rollback/"+stack, nil, p.everything(stack)...)
}

// dryRun may follow the real thing at once, to the same key. It must not take that one's place.
func (p *player) dryRun(stack string) {
	action := pick(p.Rand, "destroy/", "destroy/", "rollback/", "forget/")
	if action != "destroy/" || p.IntN(2) == 0 {
		p.upload(action+stack, nil, "dry-run=true")
		return
	}
	// With all else at rest, nothing but the dry run could supersede it.
	p.rest()
	time.Sleep(time.Second)
	actual, dry := p.destroy(stack), p.upload(action+stack, nil, "dry-run=true")
	require.NotEqual(p.t, events.Superseded, p.await(actual).Status, "seed %d", p.seed)
	p.await(dry)
}

// assembly zips an app of both stacks.
func (p *player) assembly(tillNeedsShop bool) []byte {
	files, artifacts := fstest.MapFS{}, object{}
	for stack, g := range p.graphs {
		artifact := object{"type": "aws:cloudformation:stack", "environment": "aws://unknown-account/unknown-region", "properties": object{"templateFile": stack + ".json"}}
		switch {
		case tillNeedsShop && stack == "Till":
			artifact["dependencies"], g.imports = []string{"Shop"}, "shared"
		case tillNeedsShop:
			g.export = "shared"
		}
		artifacts[stack], files[stack+".json"] = artifact, &fstest.MapFile{Data: g.template(stack)}
	}
	manifest, err := json.Marshal(object{"version": "36.0.0", "artifacts": artifacts})
	require.NoError(p.t, err)
	files["manifest.json"] = &fstest.MapFile{Data: manifest}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	require.NoError(p.t, cmp.Or(archive.AddFS(files), archive.Close()))
	return zipped.Bytes()
}

// app acts on both stacks with one upload.
func (p *player) app() {
	for _, stack := range slices.Sorted(maps.Keys(p.graphs)) {
		p.graphs[stack] = p.change(p.graphs[stack])
	}
	ordered := p.IntN(2) == 0
	switch body := p.assembly(ordered); p.IntN(8) {
	case 0:
		p.upload("destroy/App", body, "confirm=App")
	case 1:
		p.upload("destroy/App", body, "dry-run=true")
	case 2:
		p.upload("diff/App.zip", body)
	default:
		report := p.upload("deploy/App.zip", body, "force-stateful-recreation=true")
		if ordered {
			p.ordered = append(p.ordered, report)
		}
		if p.IntN(4) == 0 {
			time.Sleep(time.Duration(p.Int64N(int64(5 * time.Second))))
			p.upload("cancel/App", nil)
		}
	}
}

// checkOrder requires that no app went on to Till unless Shop had succeeded. A stack's report is named like its app's.
func (p *player) checkOrder() {
	for _, key := range p.ordered {
		if till := p.report(strings.Replace(key, "App", "Till", 1)); till != nil {
			shop := p.report(strings.Replace(key, "App", "Shop", 1))
			require.True(p.t, shop != nil && shop.Status == events.Succeeded, "seed %d:\n%s", p.seed, p.report(key).Text())
		}
	}
}
