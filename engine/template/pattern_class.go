package template

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// runeSet is a set of characters, as sorted ranges that do not touch.
type runeSet [][2]rune

// ranges reads pairs of a first and a last character.
func ranges(pairs string) runeSet {
	var set runeSet
	for pair := range slices.Chunk([]rune(pairs), 2) {
		set = append(set, [2]rune(pair))
	}
	return set.union(nil)
}

func lineEnds() runeSet { return ranges("\n\n\r\r\u0085\u0085\u2028\u2029") }

func (s runeSet) union(other runeSet) runeSet {
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b [2]rune) int { return cmp.Compare(a[0], b[0]) })
	out := runeSet{}
	for _, r := range all {
		if last := len(out) - 1; last >= 0 && r[0] <= out[last][1]+1 {
			out[last][1] = max(out[last][1], r[1])
		} else {
			out = append(out, r)
		}
	}
	return out
}

func (s runeSet) complement() runeSet {
	out, next := runeSet{}, rune(0)
	for _, r := range s {
		if r[0] > next {
			out = append(out, [2]rune{next, r[0] - 1})
		}
		next = r[1] + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, [2]rune{next, unicode.MaxRune})
	}
	return out
}

func (s runeSet) intersection(other runeSet) runeSet {
	return s.complement().union(other.complement()).complement()
}

// folded adds the other case of each letter, if case is ignored. Java does that for ASCII only.
func (s runeSet) folded(flags patternFlags) runeSet {
	if !flags.ignoreCase {
		return s
	}
	const caseBit = 'a' ^ 'A'
	var others runeSet
	for _, r := range s.intersection(ranges("AZaz")) {
		others = append(others, [2]rune{r[0] ^ caseBit, r[1] ^ caseBit})
	}
	return s.union(others)
}

func (s runeSet) pattern() string {
	if len(s) == 0 {
		return `[^\x{0}-\x{10ffff}]`
	}
	out := []byte("[")
	for _, r := range s {
		out = fmt.Appendf(out, `\x{%x}-\x{%x}`, r[0], r[1])
	}
	return string(out) + "]"
}

// class reads from after the opening bracket: members, ranges and inner classes, intersected at each &&.
func (p *javaPattern) class(flags patternFlags, depth int) runeSet {
	negated, compound := p.take("^"), false
	whole := runeSet{}.complement()
	var part runeSet // nil until it has a member
	for first := true; first || !p.take("]"); first = false {
		switch {
		case p.rest == "":
			p.fail(errors.New("a closing ] is missing"))
			return nil
		case depth > maxDepth, p.written+len(part) > maxPatternBytes:
			p.fail(unreadPatternError("too many parts"))
		case p.take(`\Q`):
			p.quote()
		case p.take("["):
			part, compound = part.union(p.class(flags, depth+1)), true
		case p.take("&&"):
			if part == nil || strings.HasPrefix(p.rest, "]") || strings.HasPrefix(p.rest, "&") {
				p.fail(unreadPatternError("an && with nothing on one side"))
			}
			whole, part, compound = whole.intersection(part), nil, true
		default:
			part = part.union(p.memberOrRange(flags).folded(flags))
		}
		p.written += len(part)
	}
	whole = whole.intersection(part)
	if !negated {
		return whole
	}
	if compound {
		p.fail(unreadPatternError("a negated class that holds another or &&, which Java 8 and 9 read differently"))
	}
	return whole.complement()
}

func (p *javaPattern) memberOrRange(flags patternFlags) runeSet {
	from, single := p.member(flags)
	if !single || strings.HasPrefix(p.rest, "-]") || strings.HasPrefix(p.rest, "-[") || p.rest == "-" || !p.take("-") {
		return from
	}
	to, single := p.member(flags)
	if !single || to[0][0] < from[0][0] {
		p.fail(errors.New("a range does not go from one character to a later one"))
		return nil
	}
	return runeSet{{from[0][0], to[0][0]}}
}

func (p *javaPattern) character() rune {
	c, size := utf8.DecodeRuneInString(p.rest)
	if p.rest = p.rest[size:]; size == 0 {
		p.fail(errors.New("it ends too soon"))
	}
	return c
}

// member reads one character, or an escape that stands for a class.
func (p *javaPattern) member(flags patternFlags) (set runeSet, single bool) {
	c := p.character()
	if c != '\\' {
		return runeSet{{c, c}}, true
	}
	c = p.character()
	if set = escapedClass(c | 0x20); c == 'p' || c == 'P' {
		set = p.property(flags)
	} else if set == nil || !isAlphanumeric(c) {
		c = p.escaped(c)
		return runeSet{{c, c}}, true
	}
	if unicode.IsUpper(c) {
		set = set.complement()
	}
	return set, false
}

// escapedClass returns the class that a small letter stands for after a backslash, or nil.
func escapedClass(letter rune) runeSet {
	pairs, found := map[rune]string{
		'd': "09", 's': "\t\r  ", 'w': "09AZ__az", 'v': "\n\r\u0085\u0085\u2028\u2029",
		'h': "\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000",
	}[letter]
	if !found {
		return nil
	}
	return ranges(pairs)
}

// escaped reads the character that c begins after a backslash.
func (p *javaPattern) escaped(c rune) rune {
	const hexDigits, octalDigits = "0123456789abcdefABCDEF", "01234567"
	digits, base := "", 16
	switch control := strings.IndexRune("tnrfae", c); {
	case !isAlphanumeric(c):
		return c
	case control >= 0:
		return rune("\t\n\r\f\a\x1b"[control])
	case c == 'c':
		return p.character() ^ 0x40
	case c == '0':
		digits, base = p.span("0123", 1)+p.span(octalDigits, 2), 8
	case c == 'x' && p.take("{"):
		digits = p.until("}")
	case c == 'x':
		digits = p.span(hexDigits, 2)
	case c == 'u':
		digits = p.span(hexDigits, 4)
	}
	code, err := strconv.ParseUint(digits, base, 21)
	if err != nil || code > unicode.MaxRune || utf16.IsSurrogate(rune(code)) {
		p.fail(unreadPatternError(fmt.Sprintf(`the escape \%c`, c)))
		return 0
	}
	return rune(code)
}

// property reads the name after \p: a POSIX class, which in Java holds only ASCII, or a Unicode category or script.
func (p *javaPattern) property(flags patternFlags) runeSet {
	name := string(p.character())
	if name == "{" {
		name = p.until("}")
	}
	posix, isPOSIX := map[string]string{
		"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "AZaz", "Digit": "09", "Alnum": "09AZaz", "Punct": "!/:@[`{~",
		"Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f", "XDigit": "09AFaf", "Space": "\t\r  ",
	}[name]
	tables := unicodeTables(name)
	// Versions of Java differ on whether ignoring case widens a class of one case.
	ofOneCase := strings.Contains(strings.ToLower(name), "case") || slices.ContainsFunc([]string{"Lower", "Upper", "Ll", "Lu", "Lt"}, func(end string) bool { return strings.HasSuffix(name, end) })
	if flags.ignoreCase && ofOneCase || !isPOSIX && tables == nil {
		p.fail(unreadPatternError(fmt.Sprintf(`the class \p{%.40s}`, name)))
	}
	set := ranges(posix)
	add := func(low, high, stride rune) {
		if stride == 1 {
			set = append(set, [2]rune{low, high})
			return
		}
		for c := low; c <= high; c += stride {
			set = append(set, [2]rune{c, c})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return set.union(nil)
}

func unicodeTables(name string) []*unicode.RangeTable {
	bare := name
	for _, prefix := range []string{"Is", "gc=", "general_category=", "sc=", "script="} {
		bare = strings.TrimPrefix(bare, prefix)
	}
	if category := unicode.Categories[bare]; category != nil {
		return []*unicode.RangeTable{category}
	}
	if script := unicode.Scripts[bare]; script != nil && bare != name {
		return []*unicode.RangeTable{script}
	}
	switch name {
	case "IsAlphabetic", "javaAlphabetic":
		return []*unicode.RangeTable{unicode.L, unicode.Nl, unicode.Other_Alphabetic}
	case "IsLetter", "javaLetter":
		return []*unicode.RangeTable{unicode.L}
	case "IsLowercase", "javaLowerCase":
		return []*unicode.RangeTable{unicode.Ll, unicode.Other_Lowercase}
	case "IsUppercase", "javaUpperCase":
		return []*unicode.RangeTable{unicode.Lu, unicode.Other_Uppercase}
	case "IsDigit", "javaDigit":
		return []*unicode.RangeTable{unicode.Nd}
	case "javaLetterOrDigit":
		return []*unicode.RangeTable{unicode.L, unicode.Nd}
	case "IsPunctuation":
		return []*unicode.RangeTable{unicode.P}
	case "IsWhite_Space", "IsWhiteSpace":
		return []*unicode.RangeTable{unicode.White_Space}
	}
	return nil
}
