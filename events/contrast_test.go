package events

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func shown(change Change) string {
	var out lines
	change.Path = "P"
	out.change(ActionUpdate, change)
	return strings.ReplaceAll("\n"+strings.Join(out, "\n"), "\n      ", "\n")[1:]
}

func TestWhatDiffersIsShown(t *testing.T) {
	statement := func(action string) any { return map[string]any{"Effect": "Allow", "Action": action, "Resource": "*"} }
	var policy []any
	var code []string
	states := map[string]any{}
	for i := range 100 {
		policy, code = append(policy, statement(fmt.Sprint("s3:Get", i))), append(code, fmt.Sprintf("step(%d)", i))
		states[fmt.Sprint("S", i)] = map[string]any{"Type": "Wait", "Seconds": 1}
	}
	data, err := json.Marshal(map[string]any{"States": states})
	require.NoError(t, err)
	definition, script := string(data), strings.Join(code, "\n")
	old, next := strings.Repeat("a", 64), strings.Repeat("b", 64)
	for _, c := range []struct {
		reason string
		change Change
		want   string
	}{
		{"a statement at the end", Change{Before: policy, After: append(slices.Clone(policy), statement("iam:*"))},
			`P.100: (none) → {"Action":"iam:*","Effect":"Allow","Resource":"*"}`},
		{"one goes at the start, and the last changes", Change{Before: policy, After: append(slices.Clone(policy[1:99]), statement("iam:*"))},
			`P.0: {"Action":"s3:Get0","Effect":"Allow","Resource":"*"} → (none)` + "\n" + `P.98.Action: "s3:Get99" → "iam:*"`},
		{"one state of a definition", Change{Before: definition, After: strings.Replace(definition, `"S99":{"Seconds":1`, `"S99":{"Seconds":2`, 1)},
			"P.States.S99.Seconds: 1 → 2"},
		{"a text that is not known yet", Change{Before: definition, After: UnknownText, Preview: strings.Replace(definition, `"S9":{`, `"S9":{"Resource":"${Fn.Arn}",`, 1)},
			"P: (known after deploy), from these changes\n" + `P.States.S9.Resource: (none) → "${Fn.Arn}"`},
		{"text against structure", Change{Before: `{"a": 1}`, After: map[string]any{"a": 2}}, "P.a: 1 → 2"},
		{"layout alone", Change{Before: `{"a":1,"b":2}`, After: `{ "b": 2, "a": 1 }`}, "P: the same JSON, written another way"},
		{"a null is something", Change{Before: `{}`, After: `{"a":null}`}, "P.a: (none) → null"},
		{"long numbers keep their digits", Change{Before: `[12345678901234567890]`, After: `[12345678901234567891]`}, "P.0: 12345678901234567890 → 12345678901234567891"},
		{"lines of code", Change{Before: script, After: strings.NewReplacer("step(3)\n", "", "step(99)", "stop()").Replace(script)},
			"P, line 4:\n  before   \"step(3)\"\nP, line 99:\n  before   \"step(99)\"\n  after    \"stop()\""},
		{"an asset", Change{Before: old + ".zip", After: next + ".zip"}, "P: asset aaaaaaaaaaaa → asset bbbbbbbbbbbb"},
		{"an image in a list", Change{Before: []any{"repo:" + old}, After: []any{"repo:" + next}}, "P.0: asset aaaaaaaaaaaa → asset bbbbbbbbbbbb"},
		{"more than the digest changes", Change{Before: "ours:" + old, After: "theirs:" + next}, fmt.Sprintf("P:\n  before   \"ours:%s\"\n  after    \"theirs:%s\"", old, next)},
	} {
		assert.Equal(t, c.want, shown(c.change), c.reason)
	}
	assert.Contains(t, shown(Change{After: append(slices.Clone(policy), statement("iam:*"))}), "iam:*", "a long value that is new")

	line := strings.Join(code, " ") + strings.Repeat(" and so on", 300) + " end"
	text := shown(Change{Before: line, After: strings.NewReplacer("step(1)", "FIRST", " end", " LAST").Replace(line)})
	assert.Regexp(t, "(?s)FIRST.*LAST", text, "every place in a long line")
	assert.Less(t, len(text), 800)
}

func TestDriftShowsWhatDiffersToo(t *testing.T) {
	var out lines
	out.resource(Resource{Drift: Modified, Differences: []Difference{{Path: "Policy", Expected: `{"Statement":[{"Action":"a"}]}`, Actual: `{"Statement":[{"Action":"*"}]}`}}})
	assert.Equal(t, `      Policy.Statement.0.Action: expected "a", actual "*"`, out[1])
}

func TestDeepJSONTextCostsItsSize(t *testing.T) {
	nested := func(leaf string) string { return strings.Repeat("[", 5000) + leaf + strings.Repeat("]", 5000) }
	text := shown(Change{Before: nested("1"), After: nested("2")})
	assert.Contains(t, text, "[2]")
	assert.Less(t, len(text), 1000)
}

func TestEditsTurnOneSequenceIntoTheOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(rapid.StringMatching(`[a-z]?`), 0, 40)
		a := items.Draw(t, "a")
		cut := rapid.IntRange(0, len(a)).Draw(t, "cut")
		b := slices.Concat(items.Draw(t, "start"), a[cut:], items.Draw(t, "end"))
		var made []string
		done := 0
		for _, e := range edits(a, b) {
			made, done = slices.Concat(made, a[done:e.aFrom], b[e.bFrom:e.bTo]), e.aTo
		}
		require.True(t, slices.Equal(b, append(made, a[done:]...)))
	})
}
