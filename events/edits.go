package events

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// edit says that a[aFrom:aTo] became b[bFrom:bTo].
type edit struct{ aFrom, aTo, bFrom, bTo int }

// edits lists, in order, where two sequences differ. It takes O(n log n), and so does not always find the fewest.
func edits(a, b []string) []edit {
	ids := map[string]int64{}
	numbered := func(items []string) (text []byte) {
		for _, item := range items {
			if ids[item] == 0 {
				ids[item] = int64(len(ids) + 1)
			}
			text = append(strconv.AppendInt(text, ids[item], 10), '\n')
		}
		return text
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("a", numbered(a), "b", numbered(b))), "+++ b\n")
	var found []edit
	i, j, open := 0, 0, false
	for line := range strings.Lines(hunks) {
		switch line[0] {
		case '@':
			var count int
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d,", &i, &count, &j) // the library writes no other form
			i, j, open = max(i-1, 0), max(j-1, 0), false
		case ' ':
			i, j, open = i+1, j+1, false
		default:
			if !open {
				found, open = append(found, edit{aFrom: i, bFrom: j}), true
			}
			if line[0] == '-' {
				i++
			} else {
				j++
			}
			found[len(found)-1].aTo, found[len(found)-1].bTo = i, j
		}
	}
	return found
}
