package step

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/value"
)

func TestALiveValueStaysUnlessTheTemplateChangesIt(t *testing.T) {
	parse := func(text string) (v map[string]any) {
		require.NoError(t, json.Unmarshal([]byte(text), &v))
		return v
	}
	for reason, c := range map[string]struct {
		before, after, sent string
		live                value.Edit
	}{
		"another value changes":  {`{"N":"1","M":"1"}`, `{"N":"1","M":"2"}`, `{"N":"9","M":"2"}`, value.Edit{Keys: []string{"N"}, Value: "9"}},
		"the value changes":      {`{"N":"1"}`, `{"N":"2"}`, `{"N":"2"}`, value.Edit{Keys: []string{"N"}, Value: "9"}},
		"its object is removed":  {`{"O":{"M":"1"}}`, `{}`, `{}`, value.Edit{Keys: []string{"O", "N"}, Value: "9"}},
		"its object is declared": {`{}`, `{"O":{"M":"1"}}`, `{"O":{"M":"1","N":"9"}}`, value.Edit{Keys: []string{"O"}, Value: map[string]any{"N": "9"}}},
		"its item moves": {
			`{"L":[{"K":"a","N":"1"}]}`, `{"L":[{"K":"b","N":"1"},{"K":"a","N":"1"}]}`, `{"L":[{"K":"b","N":"1"},{"K":"a","N":"9"}]}`,
			value.Edit{Keys: []string{"L", "0", "N"}, Value: "9"},
		},
	} {
		after := parse(c.after)
		assert.Equal(t, parse(c.sent), value.Apply(after, unchanged(c.live, parse(c.before), after, nil)), reason)
	}
}
