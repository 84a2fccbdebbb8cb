package events

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTraitsDoNotContradictEachOther(t *testing.T) {
	for _, traits := range actionTable() {
		assert.False(t, traits.ReadOnly && (traits.Locks || traits.Provisions), "%s only reads, yet changes something", traits.Action)
		assert.False(t, traits.Provisions && !traits.Locks, "%s changes the account without the lock", traits.Action)
		assert.False(t, traits.Preview && !traits.ReadOnly, "%s runs no step, yet has the rights to", traits.Action)
		assert.Equal(t, traits.Confirm, traits.TakesOption("confirm"), "%s needs confirm if, and only if, it takes it", traits.Action)
		assert.Equal(t, traits.Template, traits.TakesKey("template"), traits.Action)
		assert.Equal(t, traits.Assembly, traits.TakesOption("stack"), traits.Action)
	}
}

func TestTheTablesOfActionsAndOfOptionsAgree(t *testing.T) {
	var known []string
	for _, opt := range new(Options).table() {
		known = append(known, opt.name)
		assert.NotEmpty(t, actionsTaking(opt.name), "no action takes %s", opt.name)
	}
	for _, traits := range actionTable() {
		for name := range strings.FieldsSeq(traits.options) {
			assert.Contains(t, known, name, traits.Action)
		}
	}
}

func TestADryRunIsTheReadOnlyTwinOfItsAction(t *testing.T) {
	for _, action := range ActionsWhere(func(t Traits) bool { return t.TakesOption("dry-run") }) {
		twin := action.With(Options{DryRun: true})
		assert.True(t, twin.ReadOnly && twin.Preview, action)
		assert.False(t, twin.Locks || twin.Provisions || twin.Confirm, action)
		assert.Equal(t, action.Traits(), action.With(Options{}))
	}
}

func TestWhatIsNoActionHasNoTraits(t *testing.T) {
	assert.False(t, slices.Contains(Actions(), "settle"))
	assert.Zero(t, Action("settle").Traits())
}
