package events

import "strings"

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
		if d := distance(typed, folded); d < limit {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return " Did you mean " + best + "?"
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			if i == 0 || j == 0 {
				rows[i][j] = i + j
				continue
			}
			change := rows[i-1][j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			rows[i][j] = min(change, rows[i-1][j]+1, rows[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
			}
		}
	}
	return rows[len(a)][len(b)]
}
