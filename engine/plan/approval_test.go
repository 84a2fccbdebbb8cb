package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/events"
)

func TestAStackThatFollowsOthersMayDoLessThanWasReviewedButNoMore(t *testing.T) {
	reviewed := NewReviewed(&events.Report{PlanHash: "a-b-c-d-e", Resources: []events.Resource{
		{LogicalID: "Same", Action: events.ActionNone},
		{LogicalID: "Updated", Action: events.ActionUpdate},
		{LogicalID: "Replaced", Action: events.ActionReplace},
		{LogicalID: "Unsure", Action: events.ActionNone, Conditional: true},
	}}, true)
	for _, c := range []struct {
		reason, hash, id string
		action           events.ResourceAction
		refused          bool
	}{
		{"values have become known", "a-x-c-x-x", "Updated", events.ActionUpdate, false},
		{"a replacement proves needless", "a-b-c-x-x", "Replaced", events.ActionUpdate, false},
		{"the preview could not tell", "a-b-c-x-x", "Unsure", events.ActionUpdate, false},
		{"another template", "x-b-c-d-e", "Same", events.ActionNone, true},
		{"another state", "a-b-x-d-e", "Same", events.ActionNone, true},
		{"it was to stay", "a-b-c-x-x", "Same", events.ActionUpdate, true},
		{"it was to be updated", "a-b-c-x-x", "Updated", events.ActionReplace, true},
		{"it was not there", "a-b-c-x-x", "New", events.ActionCreate, true},
	} {
		refusals := reviewed.Check(&Header{PlanHash: c.hash, Rows: []events.Resource{{LogicalID: c.id, Action: c.action}}})
		assert.Equal(t, c.refused, len(refusals) > 0, c.reason)
	}
}

func TestAnAppsHashSaysWhatMoved(t *testing.T) {
	hash := JoinHashes(map[string]string{"Api": "a-b-c-d-e", "Data": "f-g-h-i-j"})
	moved := CheckHash(hash, JoinHashes(map[string]string{"Api": "a-b-c-d-e", "Data": "f-g-x-i-j"}))
	assert.Contains(t, moved[0].Message, ": the stack's state.")
	assert.NotEqual(t, hash, JoinHashes(map[string]string{"Api": "a-b-c-d-e", "Data": "f-g-h-i-j", "More": ""}))
	assert.Empty(t, JoinHashes(map[string]string{"Api": "", "Data": ""}))
}
