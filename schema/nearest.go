package schema

import "strings"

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
		d := distance(lower, strings.ToLower(candidate))
		if d >= len(name) {
			continue
		}
		if d < allowed || d == allowed && (best == "" || candidate < best) {
			best, allowed = candidate, d
		}
	}
	return best
}

// distance is the optimal string alignment distance.
func distance(a, b string) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		current[0] = i
		for j := 1; j <= len(b); j++ {
			cost := 1
			if a[i-1] == b[j-1] {
				cost = 0
			}
			current[j] = min(previous[j]+1, current[j-1]+1, previous[j-1]+cost)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}
