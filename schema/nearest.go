package schema

import (
	"strings"

	"github.com/hbollon/go-edlib"
)

// Nearest returns the candidate that name is a near miss of, or "". Letter case counts for nothing, and a swap of
// two neighbours for one mistake. Of equally near candidates, the first in sorted order wins.
func Nearest(name string, candidates []string) string {
	lower := strings.ToLower(name)
	// A type's "AWS::" says nothing of which type was meant, so it earns no further mistakes.
	allowed := min(3, max(1, len(strings.TrimPrefix(lower, "aws::"))/4))
	best := ""
	for _, candidate := range candidates {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > allowed {
			continue
		}
		d := edlib.OSADamerauLevenshteinDistance(lower, strings.ToLower(candidate))
		if d >= len(name) {
			continue
		}
		if d < allowed || d == allowed && (best == "" || candidate < best) {
			best, allowed = candidate, d
		}
	}
	return best
}
