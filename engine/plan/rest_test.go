package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"updraft/engine/state"
	"updraft/engine/template"
)

func TestADeletedTopicsNameRestsAcrossADestroy(t *testing.T) {
	const topic = "AWS::SNS::Topic"
	deleted := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	var contents state.Contents
	NoteDeleted(&contents, &state.Record{Type: topic, Properties: map[string]any{"TopicName": "news"}}, deleted)
	NoteDeleted(&contents, &state.Record{Type: topic}, deleted.Add(time.Second))
	var steps []Step
	for _, name := range []any{"news", map[string]any{"Ref": "Other"}, "other", nil} {
		steps = append(steps, Step{Resource: template.Resource{Type: topic, Properties: map[string]any{"TopicName": name}}})
	}
	addRests(steps, Emptied(contents))
	free := deleted.Add(45 * time.Second)
	assert.Equal(t, []time.Time{free, free, {}, {}}, []time.Time{steps[0].NameFree, steps[1].NameFree, steps[2].NameFree, steps[3].NameFree})

	ForgetRested(&contents, free.Add(time.Second))
	assert.Empty(t, contents.Resting)
}
