package samconfig

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"updraft/engine/template"
)

// maxIncluded is how many files of parameters may be read in all, which also ends a loop of them.
const maxIncluded = 100

// pairKind is whose pairs are read, for the forms that only some may have.
type pairKind int

const (
	plainPairs pairKind = iota
	parameterPairs
	tagPairs
)

const (
	quoted    = `"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`
	pairValue = `(?:(` + quoted + `),?|((?:\\.|[^\s"\\])*))(?:\s+|$)`
)

var (
	shortPair = regexp.MustCompile(`^(` + quoted + `|(?:\\.|[^\s="\\])+)=` + pairValue)
	longPair  = regexp.MustCompile(`^ParameterKey=([^\s,=]+),ParameterValue=` + pairValue)
)

// pairs reads a string of Key=Value pairs, a map, or a list of those, in which a later pair goes over an earlier one.
// It returns nil if there are none.
func (r *reader) pairs(entry template.Entry, kind pairKind) map[string]string {
	read := map[string]string{}
	if err := r.addPairs(read, entry.Value, kind, r.path); err != nil {
		r.fail(entry.Key, "cannot be read: %v", err)
	}
	if len(read) == 0 {
		return nil
	}
	return read
}

func (r *reader) addPairs(read map[string]string, n *template.Node, kind pairKind, file string) error {
	for _, item := range n.Items {
		if err := r.addPairs(read, item, kind, file); err != nil {
			return err
		}
	}
	for _, entry := range n.Entries {
		var err error
		if entry.Key == "$include" && kind == parameterPairs {
			err = r.addPairs(read, entry.Value, kind, file)
		} else {
			read[entry.Key], err = joined(entry)
		}
		if err != nil {
			return err
		}
	}
	path, isFile := strings.CutPrefix(n.Text, "file://")
	if !isFile || kind != parameterPairs {
		return splitPairs(read, strings.TrimSpace(n.Text), kind)
	}
	if r.included++; r.included > maxIncluded {
		return fmt.Errorf("it includes more than %d files. Look for one that includes itself", maxIncluded)
	}
	included, err := readFile(from(file, path))
	if err != nil {
		return err
	}
	return r.addPairs(read, included, kind, from(file, path))
}

// joined returns a map's value, in which a list is one text with commas.
func joined(entry template.Entry) (string, error) {
	if entry.Value.Kind != template.ListNode && entry.Value.Kind != template.MapNode {
		return entry.Value.Text, nil
	}
	var texts []string
	for _, item := range entry.Value.Items {
		if item.IsScalar() {
			texts = append(texts, strings.TrimSpace(item.Text))
		}
	}
	if entry.Value.Kind == template.MapNode || len(texts) < len(entry.Value.Items) {
		return "", fmt.Errorf("%s must be text, or a list of texts", entry.Key)
	}
	return strings.Join(texts, ","), nil
}

// splitPairs refuses text between pairs. SAM drops it, and with it the rest of a value that lacks its quotes.
func splitPairs(read map[string]string, text string, kind pairKind) error {
	// A tag that stands alone needs no quotes.
	if key, value, _ := strings.Cut(text, "="); kind == tagPairs && strings.Count(text, "=") == 1 && !strings.ContainsAny(text, `"'`) {
		read[strings.TrimSpace(unquote(key))] = strings.TrimSpace(unquote(value))
		return nil
	}
	for last := ""; text != ""; {
		match := longPair.FindStringSubmatch(text)
		if match == nil && !strings.HasPrefix(text, "ParameterKey=") {
			match = shortPair.FindStringSubmatch(text)
		}
		const remedy = `is not of the form Key=Value. Write Key="Value" for a value with spaces, and \" for a quote within it`
		switch {
		case match == nil && last == "":
			return errors.New("its first pair " + remedy)
		case match == nil:
			return fmt.Errorf("what follows %s %s", last, remedy)
		}
		last, text = unquote(match[1]), text[len(match[0]):]
		if match[2]+match[3] == "" && kind != tagPairs {
			return fmt.Errorf(`%[1]s has no value. Write %[1]s="" for an empty one, and no space after the =`, last)
		}
		read[last] = unquote(match[2] + match[3])
	}
	return nil
}

func unquote(text string) string {
	if end := len(text) - 1; end > 0 && text[0] == text[end] && (text[0] == '"' || text[0] == '\'') {
		text = text[1:end]
	}
	return strings.NewReplacer(`\ `, " ", `\"`, `"`, `\'`, "'").Replace(text)
}
