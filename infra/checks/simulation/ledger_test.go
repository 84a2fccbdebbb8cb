package simulation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"updraft/engine/journal"
	"updraft/engine/state"
	"updraft/infra/sandbox"
	"updraft/providers"
)

// ledger follows what is written to the state bucket, and holds it against the account after every change to
// either. So it checks every prefix of every journal. The world's lock guards it.
type ledger struct {
	w      *world
	stacks map[string]*state.State
	runs   map[string][]*journal.Log
}

func newLedger(w *world) *ledger {
	return &ledger{w: w, stacks: map[string]*state.State{}, runs: map[string][]*journal.Log{}}
}

func decode[T any](l *ledger, c *sandbox.Call) *T {
	object, _ := l.w.box.Buckets().Get(c.Bucket, c.Key, "")
	decoder, doc := json.NewDecoder(bytes.NewReader(object.Body)), new(T)
	decoder.UseNumber()
	if err := decoder.Decode(doc); err != nil {
		l.w.violate("%s cannot be read: %v", c.Key, err)
	}
	return doc
}

func (l *ledger) observe(c *sandbox.Call) {
	path := strings.Split(c.Key, "/")
	switch {
	case !c.Own:
		if c.Service == "cloudcontrolapi" && c.Operation != "CreateResource" && bytes.Contains(c.Body, []byte(`"Identifier":"`+strangerMark)) {
			l.w.violate("someone else's dashboard got a %s", c.Operation)
		}
	case c.Bucket != sandbox.StateBucket || c.Operation != "PutObject" || c.Caller == sandbox.Outside:
		return
	case path[0] == "stacks":
		l.stacks[path[1]] = decode[state.State](l, c)
	case path[0] == "runs" && path[3] == "plan.json":
		l.runs[path[1]] = append(l.runs[path[1]], &journal.Log{Head: *decode[journal.Head](l, c), Entries: map[int]*journal.Entry{}})
	case path[0] == "runs" && path[3] == "steps" && !l.w.large:
		var phase, step int
		_, _ = fmt.Sscan(path[2]+" "+strings.TrimLeft(path[4], "0"), &phase, &step) // step 0 is left as it is
		l.runs[path[1]][phase-1].Entries[step] = decode[journal.Entry](l, c)
	default:
		return
	}
	if !l.w.large {
		l.check()
	}
}

// known is what the stacks' records say, with their journals folded in.
type known struct {
	records map[string]*state.Record
	// creating counts the open intents to create, by type, and owners has their ownership tags.
	creating map[string]int
	owners   map[string]bool
}

func (l *ledger) known() known {
	k := known{map[string]*state.Record{}, map[string]int{}, map[string]bool{}}
	for _, stack := range l.stacks {
		contents := stack.Contents
		if stack.Lock != nil && len(l.runs[stack.Lock.Run]) > 0 {
			last := l.runs[stack.Lock.Run][len(l.runs[stack.Lock.Run])-1]
			contents = last.Fold()
			for _, entry := range last.Entries {
				if work := entry.Work; work != nil && work.Open != nil && work.Op == providers.Create {
					k.creating[work.Draft.Type]++
					k.owners[work.Draft.Instance] = true
				}
			}
		}
		for _, record := range contents.Resources {
			k.records[record.PhysicalID] = record
		}
		for _, old := range contents.Retiring {
			k.records[old.Record.PhysicalID] = old.Record
		}
	}
	return k
}

// check is the promise. It holds at every moment, and with no run under way no intent is open.
func (l *ledger) check() {
	k, exists := l.known(), map[string]bool{}
	for id, t := range l.w.account.things {
		if exists[id] = true; k.records[id] == nil && !k.owners[t.tags[providers.OwnerTag]] && !strings.Contains(id, strangerMark) {
			l.w.violate("lost: %s is in the account, and neither in state nor in an open intent", id)
		}
	}
	for _, typeName := range []string{optionsType, dashboardType} {
		ids := l.w.box.CloudControl().Identifiers(typeName)
		for _, id := range ids {
			exists[id] = true
		}
		if ids = slices.DeleteFunc(ids, func(id string) bool { return k.records[id] != nil || id == strangerMark }); len(ids) > k.creating[typeName] {
			l.w.violate("lost: %v are in the account and not in state, and %d intents are open", ids, k.creating[typeName])
		}
	}
	for id, record := range k.records {
		switch {
		case strings.Contains(id, strangerMark):
			l.w.violate("adopted: someone else's %s is in state", id)
		case !exists[id] && !record.Dirty && !record.Missing:
			l.w.violate("untrue: %s is in state as sound, and not in the account", id)
		}
	}
}
