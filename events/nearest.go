package events

import (
	"strings"

	"github.com/hbollon/go-edlib"
)

// Suggest returns " Did you mean X?" for the known name that a mistyped one is close to, and otherwise "".
// Letter case, hyphens and underscores count for nothing.
func Suggest(name string, known []string) string {
	fold := strings.NewReplacer("-", "", "_", "")
	typed := fold.Replace(strings.ToLower(name))
	best, limit := "", min(len(typed)/3, 3)+1
	for _, candidate := range known {
		folded := fold.Replace(strings.ToLower(candidate))
		if len(typed) > len(folded)+limit {
			continue
		}
		if d := edlib.OSADamerauLevenshteinDistance(typed, folded); d < limit {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return " Did you mean " + best + "?"
}
