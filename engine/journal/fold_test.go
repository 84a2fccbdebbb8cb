package journal_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/events"
)

const queueType = "AWS::SQS::Queue"

func queue(id string) *state.Record {
	return &state.Record{Type: queueType, PhysicalID: id, Instance: id}
}

func dirty(record *state.Record) *state.Record {
	record = record.Copy()
	record.Dirty = true
	return record
}

func stepAt(address string, kind plan.StepKind, prior *state.Record, needs ...int) plan.Step {
	return plan.Step{Kind: kind, Resource: template.Resource{Address: address, Type: queueType}, Prior: prior, Needs: needs}
}

func intent(record *state.Record) *journal.Entry {
	return &journal.Entry{Kind: journal.Intent, Record: record}
}

func done(record *state.Record) *journal.Entry {
	return &journal.Entry{Kind: journal.Result, Record: record, Row: events.Resource{Status: events.ResourceDone}}
}

func gone() *journal.Entry {
	entry := done(nil)
	entry.Gone = true
	return entry
}

func failed(record *state.Record) *journal.Entry {
	return &journal.Entry{Kind: journal.Result, Record: record, Row: events.Resource{Status: events.ResourceFailed},
		Errors: []events.Problem{{Code: events.CodeProviderFailed}}}
}

// logOf gives each step the entry at its position, unless that is nil.
func logOf(phase *plan.Phase, entries ...*journal.Entry) *journal.Log {
	log := &journal.Log{Head: journal.Head{Phase: phase}, Entries: map[int]*journal.Entry{}}
	for i, entry := range entries {
		if entry != nil {
			log.Entries[i] = entry
		}
	}
	return log
}

// summary lists every record as address=id, with its marks.
func summary(contents state.Contents) string {
	var words []string
	add := func(address string, record *state.Record, mark string) {
		if record.Dirty {
			mark += ":dirty"
		}
		if record.Rebuild {
			mark += ":rebuild"
		}
		words = append(words, address+"="+record.PhysicalID+mark)
	}
	for _, address := range contents.Addresses() {
		add(address, contents.Resources[address], "")
	}
	for _, old := range contents.Retiring {
		add(old.Address, old.Record, ":retiring")
	}
	for _, left := range contents.Retained {
		words = append(words, left.Address+"="+left.PhysicalID+":retained")
	}
	return strings.Join(words, " ")
}

func TestFoldIsTrueAtEveryPrefix(t *testing.T) {
	type after struct {
		entry *journal.Entry
		want  string
	}
	a, old := queue("a"), queue("old")
	policy := &state.Record{Type: "AWS::SQS::QueuePolicy", PhysicalID: "p", Instance: "p", Declaration: state.Declaration{Reads: []string{"A"}}}
	const before = "A=a P=p A=old:retiring"
	retire := stepAt("A", plan.Delete, old)
	retire.Retiring = true
	rename, renamed := stepAt("B", plan.Apply, nil), queue("a")
	rename.Held, renamed.Instance = []string{"a"}, "another"

	for _, c := range []struct {
		reason  string
		step    plan.Step
		history []after
	}{
		{"a create is recorded as soon as it has an id, and stays if it fails", stepAt("B", plan.Apply, nil), []after{
			{intent(nil), before}, {intent(dirty(queue("b"))), "A=a B=b:dirty P=p A=old:retiring"}, {failed(dirty(queue("b"))), "A=a B=b:dirty P=p A=old:retiring"}}},
		{"an update is dirty until its result", stepAt("A", plan.Apply, a), []after{
			{intent(dirty(a)), "A=a:dirty P=p A=old:retiring"}, {done(a), before}}},
		{"a replaced resource is kept for cleanup", stepAt("A", plan.Apply, a), []after{
			{intent(nil), before}, {done(queue("new")), "A=new P=p A=old:retiring A=a:retiring"}}},
		{"one that is deleted first takes its children with it", stepAt("A", plan.Apply, a), []after{
			{&journal.Entry{Kind: journal.Progress, Gone: true}, "P=p:rebuild A=old:retiring"},
			{&journal.Entry{Kind: journal.Result, Gone: true, Record: queue("new")}, "A=new P=p:rebuild A=old:retiring"}}},
		{"a delete drops the record only once it is done", stepAt("A", plan.Delete, a), []after{
			{intent(dirty(a)), "A=a:dirty P=p A=old:retiring"}, {gone(), "P=p A=old:retiring"}}},
		{"deleting a replaced resource spares the current one", retire, []after{
			{intent(dirty(old)), "A=a P=p A=old:retiring:dirty"}, {gone(), "A=a P=p"}}},
		{"a retained resource is remembered", stepAt("A", plan.Retain, a), []after{{gone(), "P=p A=old:retiring A=a:retained"}}},
		{"a create that takes a resource over dirties its other record", rename, []after{{done(renamed), "A=a:dirty B=a P=p A=old:retiring"}}},
		{"a read changes nothing", stepAt("A", plan.Read, a), []after{{done(queue("seen")), before}}},
	} {
		t.Run(c.reason, func(t *testing.T) {
			phase := &plan.Phase{Steps: []plan.Step{c.step}, Base: state.Contents{
				Resources: map[string]*state.Record{"A": a, "P": policy}, Retiring: []state.Retiring{{Address: "A", Record: old}},
			}}
			for i, prefix := range slices.Insert(c.history, 0, after{nil, before}) {
				assert.Equal(t, prefix.want, summary(logOf(phase, prefix.entry).Fold()), "after %d entries", i)
				assert.Equal(t, before, summary(phase.Base), "a fold leaves its base alone")
			}
		})
	}
}

func TestOnlyASuccessSatisfiesANeed(t *testing.T) {
	// 2 needs 0 and 1, and 3 needs 2.
	phase := &plan.Phase{Steps: []plan.Step{{}, {}, {Needs: []int{0, 1}}, {Needs: []int{2}}}}
	ok, skipped := done(nil), &journal.Entry{Kind: journal.Result, Row: events.Resource{Status: events.ResourceSkipped}}
	for _, c := range []struct {
		reason                 string
		log                    *journal.Log
		remaining, ready, open []int
		succeeded, failed      bool
	}{
		{reason: "roots go first", log: logOf(phase), remaining: []int{0, 1, 2, 3}, ready: []int{0, 1}},
		{reason: "an open intent is no result", log: logOf(phase, ok, intent(nil)), remaining: []int{1, 2, 3}, ready: []int{1}, open: []int{1}},
		{reason: "the last need frees a step", log: logOf(phase, ok, ok), remaining: []int{2, 3}, ready: []int{2}},
		{reason: "a failure blocks all that rests on it, and no other", log: logOf(phase, failed(nil)), remaining: []int{1}, ready: []int{1}, failed: true},
		{reason: "so does a skip", log: logOf(phase, skipped, ok), failed: true},
		{reason: "all are done", log: logOf(phase, ok, ok, ok, ok), succeeded: true},
	} {
		remaining, ready := c.log.Remaining()
		assert.Equal(t, c.remaining, remaining, c.reason)
		assert.Equal(t, c.ready, ready, c.reason)
		assert.Equal(t, c.open, c.log.Open(), c.reason)
		assert.Equal(t, c.succeeded, c.log.Succeeded(), c.reason)
		assert.Equal(t, c.failed, c.log.Failed(), c.reason)
	}
}
