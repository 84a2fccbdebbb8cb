package template

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	patternTimeout = 250 * time.Millisecond
	// maxPatternBytes bounds a pattern once its classes are written out as ranges.
	maxPatternBytes = 1 << 20
)

// unreadPatternError names a part of a pattern whose meaning in Java we cannot be sure to reproduce.
type unreadPatternError string

func (e unreadPatternError) Error() string { return string(e) }

// compilePattern returns a test of whole values. Patterns are Java's: one with look-around or a back-reference
// needs the backtracking engine, which is given a time limit. An error other than unreadPatternError is one that
// Java gives too.
func compilePattern(pattern string) (func(string) (bool, error), error) {
	p := &javaPattern{rest: pattern}
	translated := p.alternatives(patternFlags{}, 0)
	if p.rest != "" {
		p.fail(errors.New("a ) closes no group"))
	}
	if p.err != nil {
		return nil, p.err
	}
	whole := `\A(?:` + translated + `)\z`
	if plain, err := regexp.Compile(whole); err == nil {
		return func(text string) (bool, error) { return plain.MatchString(text), nil }, nil
	}
	backtracking, err := regexp2.Compile(whole, regexp2.RE2)
	if err != nil {
		return nil, unreadPatternError("a form that is not supported")
	}
	backtracking.MatchTimeout = patternTimeout
	return func(text string) (bool, error) {
		matched, err := backtracking.MatchString(text)
		if err != nil {
			// The engine's own error quotes the value.
			return false, errors.New("its AllowedPattern takes too long to match; simplify it")
		}
		return matched, nil
	}, nil
}

// javaPattern translates the syntax of java.util.regex.Pattern into the part of it that means the same to both of
// our engines. Each character and class becomes a list of ranges.
type javaPattern struct {
	rest string
	// groups has the name, or "", of each capturing group so far.
	groups  []string
	written int
	err     error
}

type patternFlags struct{ ignoreCase, dotAll, multiline bool }

// fail keeps the first error, and ends the reading.
func (p *javaPattern) fail(err error) {
	if p.rest = ""; p.err == nil {
		p.err = err
	}
}

func (p *javaPattern) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// until takes the text before end, and end.
func (p *javaPattern) until(end string) string {
	text, rest, found := strings.Cut(p.rest, end)
	if p.rest = rest; !found {
		p.fail(fmt.Errorf("a closing %s is missing", end))
	}
	return text
}

// span takes up to most characters of a set.
func (p *javaPattern) span(characters string, most int) string {
	head := p.rest[:min(most, len(p.rest))]
	text := head[:len(head)-len(strings.TrimLeft(head, characters))]
	p.rest = p.rest[len(text):]
	return text
}

const decimalDigits = "0123456789"

// alternatives reads up to the end of a group.
func (p *javaPattern) alternatives(flags patternFlags, depth int) string {
	if depth > maxDepth {
		p.fail(unreadPatternError("groups that nest too deep"))
	}
	var out strings.Builder
	for p.rest != "" && p.rest[0] != ')' {
		if p.take("|") {
			out.WriteByte('|')
		} else if p.take(`\Q`) {
			p.quote()
		} else {
			out.WriteString(p.repeated(p.atom(&flags, depth)))
		}
	}
	return out.String()
}

// quote turns the text up to \E into escaped characters, which are then read like any others.
func (p *javaPattern) quote() {
	text, rest, _ := strings.Cut(p.rest, `\E`)
	if p.written += len(rest); p.written > maxPatternBytes {
		p.fail(unreadPatternError("too many parts"))
		return
	}
	var escaped strings.Builder
	for _, c := range text {
		fmt.Fprintf(&escaped, `\x{%x}`, c)
	}
	p.rest = escaped.String() + rest
}

func (p *javaPattern) repeated(atom string) string {
	quantifier := p.span("*+?", 1)
	if quantifier == "" && p.take("{") {
		least, comma, most := p.span(decimalDigits, 9), p.span(",", 1), p.span(decimalDigits, 9)
		if quantifier = "{" + least + comma + most + "}"; least == "" || !p.take("}") {
			p.fail(unreadPatternError(`a { that begins no count; write \{ for the character`))
		}
	}
	switch {
	case quantifier == "":
		return atom
	case p.take("+"):
		return "(?>" + atom + quantifier + ")"
	}
	return atom + quantifier + p.span("?", 1)
}

func (p *javaPattern) atom(flags *patternFlags, depth int) string {
	lineEnd := lineEnds().pattern()
	switch {
	case p.take("("):
		return p.group(flags, depth)
	case p.take("["):
		return p.emit(p.class(*flags, depth))
	case p.take("."):
		if flags.dotAll {
			return p.emit(runeSet{}.complement())
		}
		return p.emit(lineEnds().complement())
	case p.span("*+?", 1) != "":
		p.fail(errors.New("a *, + or ? follows nothing that it could repeat"))
	case p.take("{"):
		p.fail(unreadPatternError(`a { that follows nothing; write \{ for the character`))
	case flags.multiline && p.take("^"):
		return `(?:(?:\A|(?<=` + lineEnd + `)(?!(?<=\r)\n))(?!\z))`
	case flags.multiline && p.take("$"):
		return `(?:\z|(?=` + lineEnd + `)(?!(?<=\r)\n))`
	case p.take("^"), p.take(`\A`), p.take(`\G`):
		return `(?:\A)`
	case p.take(`\z`):
		return `(?:\z)`
	case p.take("$"), p.take(`\Z`):
		if p.rest == "" || depth == 0 && p.rest[0] == '|' {
			return `(?:\z)` // the whole value must match, so no line end can be left over
		}
		return `(?=(?:\r\n|(?!(?<=\r)\n)` + lineEnd + `)?\z)`
	case p.take(`\b{`), p.take(`\X`):
		p.fail(unreadPatternError("a grapheme cluster"))
	case p.take(`\b`):
		return `(?:\b)`
	case p.take(`\B`):
		return `(?:\B)`
	case p.take(`\R`):
		return `(?:\r\n|` + escapedClass('v').pattern() + `)`
	case p.take(`\k<`):
		return p.backReference(slices.Index(p.groups, p.until(">"))+1, *flags)
	case len(p.rest) > 1 && p.rest[0] == '\\' && p.rest[1] != '0' && isDigit(p.rest[1]):
		return p.backReference(p.groupNumber(), *flags)
	default:
		set, _ := p.member(*flags)
		return p.emit(set.folded(*flags))
	}
	return ""
}

func (p *javaPattern) emit(set runeSet) string {
	text := set.pattern()
	if p.written += len(text); p.written > maxPatternBytes {
		p.fail(unreadPatternError("too many parts"))
	}
	return text
}

// groupNumber takes a backslash and as many digits as name a group.
func (p *javaPattern) groupNumber() int {
	number := int(p.rest[1] - '0')
	for p.rest = p.rest[2:]; p.rest != "" && isDigit(p.rest[0]) && number*10+int(p.rest[0]-'0') <= len(p.groups); p.rest = p.rest[1:] {
		number = number*10 + int(p.rest[0]-'0')
	}
	return number
}

func (p *javaPattern) backReference(number int, flags patternFlags) string {
	if number == 0 || number > len(p.groups) || flags.ignoreCase {
		p.fail(unreadPatternError("a back-reference that ignores case, or names no earlier group"))
	}
	return `(?:\k<` + strconv.Itoa(number) + `>)`
}

// group reads from after the opening bracket. Flags that stand alone last to the end of the group around them.
func (p *javaPattern) group(outer *patternFlags, depth int) string {
	flags, opening := *outer, "("
	kinds := []string{"?=", "?!", "?<=", "?<!", "?>"}
	switch kind := slices.IndexFunc(kinds, p.take); {
	case kind >= 0:
		opening += kinds[kind]
	case p.take("?<"):
		p.groups = append(p.groups, p.until(">"))
	case p.take("?"):
		on := true
		for _, letter := range p.span("ism-", len("ism-ism")) {
			if on = on && letter != '-'; letter != '-' {
				*map[rune]*bool{'i': &flags.ignoreCase, 's': &flags.dotAll, 'm': &flags.multiline}[letter] = on
			}
		}
		if p.take(")") {
			*outer = flags
			return "(?:)"
		}
		if opening = "(?:"; !p.take(":") {
			p.fail(unreadPatternError("a flag other than i, s and m, or an unknown kind of group"))
		}
	default:
		p.groups = append(p.groups, "")
	}
	inside := p.alternatives(flags, depth+1)
	if !p.take(")") {
		p.fail(errors.New("a closing ) is missing"))
	}
	return opening + inside + ")"
}
