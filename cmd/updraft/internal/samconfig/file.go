package samconfig

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"updraft/engine/template"
)

// maxBytes is the size of the largest file.
const maxBytes = 1 << 20

// readFile parses YAML or JSON if the name says so, and otherwise TOML.
func readFile(path string) (*template.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxBytes:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB. Remove the environments that you no longer use", path, maxBytes>>20)
	case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
		root, problems := template.Read(data)
		if len(problems) > 0 {
			return nil, fmt.Errorf("%s: %s", path, problems[0])
		}
		return root, nil
	}
	var document map[string]any
	if err := toml.Unmarshal(data, &document); err != nil {
		if at, is := errors.AsType[*toml.DecodeError](err); is {
			line, column := at.Position()
			path = fmt.Sprintf("%s, line %d, column %d", path, line, column)
		}
		return nil, fmt.Errorf("%s: %w. Correct it, and save the file as UTF-8", path, err)
	}
	return nodeOf(document), nil
}

// nodeOf converts a value of TOML, so that both formats are read alike.
func nodeOf(v any) *template.Node {
	switch v := v.(type) {
	case map[string]any:
		n := &template.Node{Kind: template.MapNode}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Entries = append(n.Entries, template.Entry{Key: key, Value: nodeOf(v[key])})
		}
		return n
	case []any:
		n := &template.Node{Kind: template.ListNode}
		for _, item := range v {
			n.Items = append(n.Items, nodeOf(item))
		}
		return n
	case bool:
		return &template.Node{Kind: template.BoolNode, Text: strconv.FormatBool(v)}
	case float64:
		// SAM passes 2.0 as it is written.
		text := strconv.FormatFloat(v, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return &template.Node{Kind: template.StringNode, Text: text}
	}
	return &template.Node{Kind: template.StringNode, Text: fmt.Sprint(v)}
}
