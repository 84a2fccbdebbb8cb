package layout

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/events"
)

func TestSharedCodeAsksForATraitAndNamesNoAction(t *testing.T) {
	for name, source := range read(t, ".go", "engine", "functions", "statemachine") {
		for _, action := range events.Actions() {
			// The schedule chooses its action, as an upload's key does.
			if name == "functions/internal/action/action.go" || name == "functions/sweep/drift.go" {
				continue
			}
			constant := "events." + strings.ToUpper(string(action[:1])) + string(action[1:])
			assert.False(t, regexp.MustCompile(regexp.QuoteMeta(constant)+`\b`).MatchString(source), "%s names %s", name, constant)
		}
	}
}
