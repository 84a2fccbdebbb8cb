package stepfunctions

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSubstitutionsRepeat(t *testing.T) {
	expand := func(substitutions map[string]string) (string, error) {
		return (&machineProperties{DefinitionString: "${Queue} ${Other}", DefinitionSubstitutions: substitutions}).definition()
	}
	text, err := expand(map[string]string{"Queue": "jobs-${Stage}", "Stage": "${Area}-1", "Area": "eu"})
	require.NoError(t, err)
	assert.Equal(t, "jobs-eu-1 ${Other}", text)

	_, err = expand(map[string]string{"Queue": "${Stage}", "Stage": "${Queue}"})
	require.ErrorContains(t, err, "cycle")
	_, err = expand(map[string]string{"Queue": strings.Repeat("${Stage}", 4000), "Stage": strings.Repeat("x", 4000)})
	require.ErrorContains(t, err, "limit")
}
