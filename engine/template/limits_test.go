package template_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/template"
)

func TestWhatIsComputedDuringARunIsLimited(t *testing.T) {
	const tooMuch = "limit of 1000000 values or 32 MB"
	nested := strings.Repeat("{Fn::Base64: ", 50) + "!Ref Topic" + strings.Repeat("}", 50)
	_, err := template.Evaluate(load(t, topic+"Outputs: {O: {Value: "+nested+"}}").Outputs[0].Value, world{"Topic": strings.Repeat("x", 60)})
	assert.ErrorContains(t, err, tooMuch)

	megabyte := strings.Repeat("x", 1<<20)
	twenty := slices.Repeat([]any{map[string]any{"Ref": "Topic"}}, 20)
	shared := template.Limited(world{"Topic": megabyte})
	_, err = template.Evaluate(twenty, shared)
	require.NoError(t, err)
	_, err = template.Evaluate(twenty, shared)
	assert.ErrorContains(t, err, tooMuch, "one allowance serves both calls")

	_, err = template.ResolveReferences(slices.Repeat([]any{"{{resolve:ssm:a}}"}, 40), func(template.Reference) (any, error) { return megabyte, nil })
	assert.ErrorContains(t, err, tooMuch)
}
