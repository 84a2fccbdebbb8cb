package template

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"updraft/events"
)

// Read parses JSON or YAML, whichever the content is, in UTF-8, UTF-16 or UTF-32. Short tags such as !Ref
// become their long form. Every problem is an error, and the node is nil if there is one. An empty file gives
// a null node. No problem quotes a value, since a deployment file can hold secrets.
func Read(data []byte) (*Node, []events.Problem) {
	r := &reader{}
	var root *Node
	if text, ok := r.decode(data); ok && looksLikeJSON(text) {
		root = r.readJSON(text)
	} else if ok {
		root = r.readYAML(text)
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	return root, nil
}

// reader holds what reading either format keeps track of.
type reader struct {
	problems     []events.Problem
	values, text int
	// stopped is set once a limit is passed.
	stopped bool
}

func (r *reader) fail(code string, line int, format string, args ...any) {
	if len(r.problems) < maxProblems {
		r.problems = append(r.problems, events.Problem{Code: code, Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

// spend counts values and text at a depth, and reports whether reading may go on.
func (r *reader) spend(line, depth, values, text int) bool {
	r.values += values
	r.text += text
	switch {
	case r.stopped:
	case depth > maxDepth:
		r.stopped = true
		r.fail(events.CodeLimitExceeded, line, "the file is nested more than %d levels deep; flatten it", maxDepth)
	case r.values > maxValues || r.text > maxText:
		r.stopped = true
		r.fail(events.CodeLimitExceeded, line, "with any aliases expanded, the file holds more than %d values or %d MB of text; split it into several stacks",
			maxValues, maxText>>20)
	}
	return !r.stopped
}

// checkKeys refuses a key that a map has twice.
func (r *reader) checkKeys(entries []Entry) {
	if len(entries) < 2 {
		return
	}
	seen := make(map[string]int, len(entries))
	for _, entry := range entries {
		if first, twice := seen[entry.Key]; twice {
			r.fail(events.CodeDuplicateKey, entry.Line, "duplicate key %q: it is also on line %d; remove or rename one of the two", entry.Key, first)
			continue
		}
		seen[entry.Key] = entry.Line
	}
}

// decode returns data as UTF-8 with no byte order mark and with LF line ends.
func (r *reader) decode(data []byte) ([]byte, bool) {
	if wide := wideEncoding(data); wide != nil && len(data) <= 4*MaxBytes+4 {
		decoded, err := wide.NewDecoder().Bytes(data)
		if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
			r.fail(events.CodeBadEncoding, 0, "the file starts as UTF-16 or UTF-32 but is damaged or cut short; save it as UTF-8")
			return nil, false
		}
		data = decoded
	}
	if len(data) > MaxBytes {
		r.fail(events.CodeLimitExceeded, 0, "the file is larger than the limit of %d MB; split it into several stacks", MaxBytes>>20)
		return nil, false
	}
	data = bytes.TrimLeft(data, "\ufeff")
	// DOS tools end a file with Ctrl-Z.
	data = bytes.TrimSuffix(data, []byte{0x1a})
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if bytes.IndexByte(data, 0) >= 0 {
		r.fail(events.CodeBadEncoding, 0, "the file is binary, not JSON or YAML text; if it is compressed, unpack it")
		return nil, false
	}
	if !utf8.Valid(data) {
		line := 1
		for text := range bytes.Lines(data) {
			if !utf8.Valid(text) {
				break
			}
			line++
		}
		r.fail(events.CodeBadEncoding, line, "the file's encoding is not UTF-8 or UTF-16 (it may be Windows-1252), so a character on this line is ambiguous; save it as UTF-8")
		return nil, false
	}
	return data, true
}

// wideEncoding tells UTF-16 and UTF-32 by a byte order mark, or by the zero bytes of a first ASCII character.
func wideEncoding(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch {
	case len(data) < 2:
		return nil
	case starts("\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case starts("\xff\xfe\x00\x00"), bytes.HasPrefix(data[1:], []byte{0, 0, 0}):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xfe\xff"), data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case starts("\xff\xfe"), data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return nil
}
