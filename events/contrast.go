package events

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// deepestContrast is how far down two values are taken apart. Below that they are compared as text.
const deepestContrast = 24

var (
	// assetHash is the digest by which CDK and the command name what they upload.
	assetHash = regexp.MustCompile(`\b[0-9a-f]{64}\b`)
	word      = regexp.MustCompile(`(?s)[\pL\pN]+|.`)
)

// contrast writes where two values differ. What they share may be left out, but never what differs.
type contrast struct {
	out *lines
	// inline is the format of two short values, and names label two long ones.
	inline string
	names  [2]string
}

func (l *lines) changed() contrast { return contrast{l, "%s → %s", [2]string{"before", "after"}} }

func (l *lines) drifted() contrast {
	return contrast{l, "expected %s, actual %s", [2]string{"expected", "actual"}}
}

func (c contrast) line(path, a, b string) { c.out.add("      %s: "+c.inline, path, a, b) }

func (c contrast) heading(path string) { c.out.add("      %s:", path) }

func (c contrast) side(side int, text string) { c.out.add("        %-8s %s", c.names[side], text) }

func (c contrast) values(path string, a, b any, depth int) {
	left, right := show(a), show(b)
	first, firstIsText := a.(string)
	second, secondIsText := b.(string)
	if firstIsText && secondIsText && c.asset(path, first, second) || depth < deepestContrast && c.jsonText(path, a, b, depth) {
		return
	}
	oneSided := a == nil || b == nil
	switch size := len(left) + len(right); {
	case depth > 0 && depth < deepestContrast && !oneSided && c.parts(path, a, b, depth):
	case size <= inlineValue || oneSided && size <= longValue:
		c.line(path, left, right)
	case depth < deepestContrast && left != right && c.parts(path, a, b, depth):
	case isMarker(a) || isMarker(b) || left == right:
		// There is nothing to hold the other side against.
		c.heading(path)
		c.side(0, abridge(left))
		c.side(1, abridge(right))
	case firstIsText && secondIsText && strings.Contains(first+second, "\n"):
		c.textLines(path, first, second)
	default:
		c.words(path, left, right)
	}
}

func isMarker(v any) bool { return v == UnknownText || v == SecretText }

// asset shows two names that differ only in a digest.
func (c contrast) asset(path, a, b string) bool {
	const shown = 12
	old, next := assetHash.FindAllString(a, 2), assetHash.FindAllString(b, 2)
	if len(old) != 1 || len(next) != 1 || old[0] == next[0] || a == old[0] || strings.ContainsAny(a, " \n{") || strings.Replace(a, old[0], next[0], 1) != b {
		return false
	}
	if old[0][:shown] == next[0][:shown] {
		return false
	}
	c.line(path, "asset "+old[0][:shown], "asset "+next[0][:shown])
	return true
}

// jsonText compares by structure where at least one side is JSON in a string.
func (c contrast) jsonText(path string, a, b any, depth int) bool {
	left, leftParsed := structure(a)
	right, rightParsed := structure(b)
	written := len(*c.out)
	if !leftParsed && !rightParsed || a == nil || b == nil || !c.parts(path, left, right, depth) {
		return false
	}
	if len(*c.out) == written {
		c.out.add("      %s: the same JSON, written another way", path)
	}
	return true
}

// structure returns the object or the list that a string holds as JSON, or else v.
func structure(v any) (held any, parsed bool) {
	text, _ := v.(string)
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") || !json.Valid([]byte(text)) {
		return v, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&held) // it is valid
	return held, true
}

// explicit tells a null that is there from a value that is absent.
func explicit(v any, there bool) any {
	if there && v == nil {
		return json.RawMessage("null")
	}
	return v
}

// parts compares two objects or two lists, of which one may be absent.
func (c contrast) parts(path string, a, b any, depth int) bool {
	leftMap, leftIsMap := a.(map[string]any)
	rightMap, rightIsMap := b.(map[string]any)
	leftList, leftIsList := a.([]any)
	rightList, rightIsList := b.([]any)
	switch {
	case (leftIsMap || a == nil) && (rightIsMap || b == nil):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(leftMap)), maps.Keys(rightMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			left, inLeft := leftMap[key]
			right, inRight := rightMap[key]
			c.ifDifferent(path+"."+key, explicit(left, inLeft), explicit(right, inRight), depth+1)
		}
	case (leftIsList || a == nil) && (rightIsList || b == nil):
		c.items(path, leftList, rightList, depth+1)
	default:
		return false
	}
	return true
}

func (c contrast) ifDifferent(path string, a, b any, depth int) {
	if show(a) != show(b) {
		c.values(path, a, b, depth)
	}
}

// items lines two lists up, so that an item which is put in does not make all that follow it differ. An item goes
// by its new index, or by its old one if it is gone.
func (c contrast) items(path string, a, b []any, depth int) {
	at := func(i int) string { return path + "." + strconv.Itoa(i) }
	for _, e := range edits(showEach(a), showEach(b)) {
		i, j := e.aFrom, e.bFrom
		for i < e.aTo || j < e.bTo {
			switch surplus := (e.aTo - i) - (e.bTo - j); {
			case i < e.aTo && j < e.bTo && (surplus == 0 || resembles(a[i], b[j])):
				c.ifDifferent(at(j), explicit(a[i], true), explicit(b[j], true), depth)
				i, j = i+1, j+1
			case surplus > 0:
				c.values(at(i), explicit(a[i], true), nil, depth)
				i++
			default:
				c.values(at(j), nil, explicit(b[j], true), depth)
				j++
			}
		}
	}
}

func showEach(items []any) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = show(item)
	}
	return texts
}

// resembles reports whether two objects share more than half of their entries.
func resembles(a, b any) bool {
	left, _ := a.(map[string]any)
	right, _ := b.(map[string]any)
	if len(left) > len(right) {
		left, right = right, left // one large item may be held against many small ones
	}
	shared := 0
	for key, item := range left {
		if reflect.DeepEqual(item, right[key]) {
			shared++
		}
	}
	return 2*shared > len(right)
}

// textLines shows the lines that differ.
func (c contrast) textLines(path, first, second string) {
	a, b := strings.Split(first, "\n"), strings.Split(second, "\n")
	for _, e := range edits(a, b) {
		place := fmt.Sprintf("%s, line %d", path, e.bFrom+1)
		if e.aTo-e.aFrom == 1 && e.bTo-e.bFrom == 1 {
			c.words(place, show(a[e.aFrom]), show(b[e.bFrom]))
			continue
		}
		c.heading(place)
		for side, texts := range [][]string{a[e.aFrom:e.aTo], b[e.bFrom:e.bTo]} {
			for _, text := range texts {
				c.side(side, show(text))
			}
		}
	}
}

// words shows two lines whole or, if they are long, each stretch that differs with a little of what is around it.
func (c contrast) words(path, first, second string) {
	c.heading(path)
	stretches := []edit{{0, len(first), 0, len(second)}}
	if max(len(first), len(second)) > longValue {
		stretches = differingStretches(first, second)
	}
	for _, e := range stretches {
		c.side(0, excerpt(first, e.aFrom, e.aTo))
		c.side(1, excerpt(second, e.bFrom, e.bTo))
	}
}

// differingStretches gives ranges of bytes. Those that are close together are joined.
func differingStretches(first, second string) []edit {
	a, b := word.FindAllString(first, -1), word.FindAllString(second, -1)
	aAt, bAt := offsets(a), offsets(b)
	var found []edit
	for _, e := range edits(a, b) {
		e = edit{aAt[e.aFrom], aAt[e.aTo], bAt[e.bFrom], bAt[e.bTo]}
		for e.aFrom < e.aTo && e.bFrom < e.bTo && first[e.aFrom] == second[e.bFrom] {
			e.aFrom, e.bFrom = e.aFrom+1, e.bFrom+1
		}
		for e.aFrom < e.aTo && e.bFrom < e.bTo && first[e.aTo-1] == second[e.bTo-1] {
			e.aTo, e.bTo = e.aTo-1, e.bTo-1
		}
		if last := len(found) - 1; last >= 0 && e.aFrom-found[last].aTo <= 2*inlineValue {
			found[last].aTo, found[last].bTo = e.aTo, e.bTo
		} else {
			found = append(found, e)
		}
	}
	return found
}

// offsets gives where each piece starts, and then where the last one ends.
func offsets(pieces []string) []int {
	at := make([]int, len(pieces)+1)
	for i, piece := range pieces {
		at[i+1] = at[i] + len(piece)
	}
	return at
}

func excerpt(text string, from, to int) string {
	from, to = max(from-inlineValue, 0), min(to+inlineValue, len(text))
	part := strings.ToValidUTF8(text[from:to], "")
	if from > 0 {
		part = "…" + part
	}
	if to < len(text) {
		part += "…"
	}
	return part
}

// abridge cuts a value that has no other to differ from, and says so.
func abridge(text string) string {
	if len(text) <= longValue {
		return text
	}
	return fmt.Sprintf("%s (%d characters in all)", clip(text, longValue), utf8.RuneCountInString(text))
}
