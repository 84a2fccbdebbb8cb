package template

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strings"
)

// Kind is the kind of a Node.
type Kind uint8

// The kinds of node.
const (
	NullNode Kind = iota
	BoolNode
	NumberNode
	StringNode
	ListNode
	MapNode
)

// String names the kind as a message would: "a list".
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "a list", "a map"}[k]
}

// Node is a part of a JSON or YAML document. An anchor and its aliases share one Node.
type Node struct {
	Kind Kind
	// leadingZero marks bare digits such as 007. They are kept as a string, for Load to judge.
	leadingZero bool
	Line        int
	// Text is a scalar as it was written, without quotes or escapes: 1.10, 007, yes. It is "" for null.
	Text string
	// Items are a list's, and Entries a map's, in the order of the file.
	Items   []*Node
	Entries []Entry
}

// Entry is one key of a map. Line is the key's.
type Entry struct {
	Key   string
	Line  int
	Value *Node
	// boolean marks a key that YAML reads as one, such as a bare yes.
	boolean bool
}

// Get returns the value under a key, or nil if there is none or n is nil or not a map.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for i := range n.Entries {
		if n.Entries[i].Key == key {
			return n.Entries[i].Value
		}
	}
	return nil
}

// IsScalar reports whether n is a boolean, a number or a string.
func (n *Node) IsScalar() bool {
	return n != nil && (n.Kind == BoolNode || n.Kind == NumberNode || n.Kind == StringNode)
}

// Value returns n as a template value. A number keeps its digits, and digits with a leading zero are a string.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case BoolNode:
		truth, _ := yamlBool(n.Text)
		return truth
	case NumberNode:
		number, _ := yamlNumber(n.Text)
		return number
	case StringNode:
		return n.Text
	case ListNode:
		out := make([]any, len(n.Items))
		for i, item := range n.Items {
			out[i] = item.Value()
		}
		return out
	case MapNode:
		out := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			out[entry.Key] = entry.Value.Value()
		}
		return out
	default:
		return nil
	}
}

// MarshalJSON implements json.Marshaler. Keys keep their order.
func (n *Node) MarshalJSON() ([]byte, error) {
	var out bytes.Buffer
	err := n.writeJSON(&out)
	return out.Bytes(), err
}

func (n *Node) writeJSON(out *bytes.Buffer) error {
	switch n.Kind {
	case ListNode:
		out.WriteByte('[')
		for i, item := range n.Items {
			if i > 0 {
				out.WriteByte(',')
			}
			if err := item.writeJSON(out); err != nil {
				return err
			}
		}
		return out.WriteByte(']')
	case MapNode:
		out.WriteByte('{')
		for i, entry := range n.Entries {
			if i > 0 {
				out.WriteByte(',')
			}
			if err := writeJSON(out, entry.Key); err != nil {
				return err
			}
			out.WriteByte(':')
			if err := entry.Value.writeJSON(out); err != nil {
				return err
			}
		}
		return out.WriteByte('}')
	default:
		return writeJSON(out, n.Value())
	}
}

// writeJSON writes v compactly, and leaves <, > and & as they are.
func writeJSON(out *bytes.Buffer, v any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	out.Truncate(out.Len() - 1)
	return nil
}

// yamlBool reads a boolean of YAML 1.1, the version that CloudFormation uses. A lone y or n is text.
func yamlBool(text string) (truth, ok bool) {
	switch text {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// yamlNumber reads a decimal or hexadecimal number of YAML 1.1 and spells it as JSON does.
func yamlNumber(text string) (json.Number, bool) {
	sign, digits := "", strings.TrimPrefix(text, "+")
	if strings.HasPrefix(text, "-") {
		sign, digits = "-", text[1:]
	}
	if digits == "" || digits[0] != '.' && !isDigit(digits[0]) {
		return "", false
	}
	digits = strings.ReplaceAll(digits, "_", "")
	switch {
	case strings.HasPrefix(digits, "0x") && len(digits) <= 18 && !strings.ContainsAny(digits, "+-"):
		whole, ok := new(big.Int).SetString(digits[2:], 16)
		if !ok {
			return "", false
		}
		digits = whole.String()
	case digits[0] == '.':
		digits = "0" + digits
	case strings.HasSuffix(digits, "."):
		digits += "0"
	}
	if !isDigit(digits[len(digits)-1]) || !json.Valid([]byte(digits)) {
		return "", false
	}
	return json.Number(sign + digits), true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func allDigits(text string) bool { return text != "" && strings.TrimLeft(text, "0123456789") == "" }
