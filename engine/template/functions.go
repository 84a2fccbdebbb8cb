package template

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"updraft/engine/value"
	"updraft/events"
)

// scalarText spells a string, a number or a boolean as CloudFormation does. AWS::NoValue is empty.
func scalarText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case json.Number:
		return string(v), true
	case bool:
		return strconv.FormatBool(v), true
	case noValue:
		return "", true
	}
	return "", false
}

// kindOf names what v is, without saying what it holds.
func kindOf(v any) string {
	switch v := v.(type) {
	case value.Secret:
		return kindOf(v.Value)
	case string:
		return "a string"
	case json.Number:
		return "a number"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	case noValue:
		return pseudoNoValue
	}
	return "null"
}

// operands unwraps the arguments of a function, and remembers their marks and the first that was of a wrong kind.
type operands struct {
	unknown, secret bool
	err             error
}

func (o *operands) unwrap(v any) (any, bool) {
	switch v := v.(type) {
	case value.Unknown:
		o.unknown = true
		return nil, false
	case value.Secret:
		o.secret = true
		return v.Value, true
	}
	return v, true
}

func (o *operands) reject(what, want string, v any) {
	if o.err == nil {
		o.err = fmt.Errorf("%s must be %s, but is %s", what, want, kindOf(v))
	}
}

func (o *operands) text(v any, what string) string {
	v, known := o.unwrap(v)
	text, is := scalarText(v)
	if known && !is {
		o.reject(what, "a string", v)
	}
	return text
}

func (o *operands) list(v any, what string) []any {
	v, known := o.unwrap(v)
	items, is := v.([]any)
	if known && !is {
		o.reject(what, "a list", v)
	}
	return items
}

func (o *operands) whole(v any, what string) int {
	v, known := o.unwrap(v)
	text, _ := scalarText(v)
	number, err := strconv.Atoi(text)
	if known && err != nil && o.err == nil {
		o.err = fmt.Errorf("%s is not a whole number; give an integer such as 0", what)
	}
	return number
}

// ready reports whether the function can be computed. If not, result gives its outcome.
func (o *operands) ready() bool { return o.err == nil && !o.unknown }

// result gives v the marks of the arguments.
func (o *operands) result(v any) (any, error) {
	switch {
	case o.err != nil:
		return nil, o.err
	case o.unknown:
		return value.Unknown{}, nil
	case o.secret:
		return markSecret(v), nil
	}
	return v, nil
}

// show spells an argument for a message.
func (o *operands) show(v any) string {
	if o.secret {
		return events.SecretText
	}
	return fmt.Sprint(v)
}

func (o *operands) quote(text string) string { return o.show(strconv.Quote(text)) }

// markSecret marks v as a secret. What is not a value yet cannot hold the mark, and is left as it is.
func markSecret(v any) any {
	if _, late := partialValue(v); late || isNoValue(v) || value.HasUnknown(v) {
		return v
	}
	return value.Secret{Value: value.Reveal(v)}
}

func join(delimiter, list any) (any, error) {
	var o operands
	separator := o.text(delimiter, "the delimiter of Fn::Join")
	items := o.list(list, "the second argument of Fn::Join")
	pieces, size := make([]string, len(items)), 0
	for i, item := range items {
		pieces[i] = o.text(item, "each piece of a Fn::Join or Fn::Sub")
		size += len(pieces[i]) + len(separator)
	}
	if size > MaxBytes {
		return nil, limitError(fmt.Sprintf("the result of Fn::Join or Fn::Sub is longer than the limit of %d MB", MaxBytes>>20))
	}
	return o.result(strings.Join(pieces, separator))
}

// selectItem takes the marks of the chosen item, not those of its neighbours.
func selectItem(index, list any) (any, error) {
	var o operands
	at := o.whole(index, "the index of Fn::Select")
	items := o.list(list, "the second argument of Fn::Select")
	if !o.ready() {
		return o.result(nil)
	}
	if at < 0 || at >= len(items) {
		return nil, fmt.Errorf("the index %s of Fn::Select is out of range: the list has %s items, and the first is number 0",
			o.show(at), o.show(len(items)))
	}
	if items[at] == nil {
		return nil, errors.New("the item that Fn::Select chose is null")
	}
	return o.result(items[at])
}

func split(delimiter, source any, trim bool) (any, error) {
	var o operands
	separator := o.text(delimiter, "the delimiter of Fn::Split")
	text := o.text(source, "the second argument of Fn::Split")
	switch {
	case !o.ready():
		return o.result(nil)
	case separator == "":
		return nil, errors.New("the delimiter of Fn::Split is empty; give the text to split at")
	case strings.Count(text, separator) >= maxValues:
		return nil, limitError(fmt.Sprintf("the result of Fn::Split has more than the limit of %d items", maxValues))
	}
	var items []any
	for piece := range strings.SplitSeq(text, separator) {
		if trim {
			piece = strings.TrimSpace(piece)
		}
		items = append(items, piece)
	}
	return o.result(items)
}

func encodeBase64(source any) (any, error) {
	var o operands
	text := o.text(source, "the argument of Fn::Base64")
	return o.result(base64.StdEncoding.EncodeToString([]byte(text)))
}

func length(list any) (any, error) {
	var o operands
	items := o.list(list, "the argument of Fn::Length")
	return o.result(json.Number(strconv.Itoa(len(items))))
}

func toJSONString(v any) (any, error) {
	o := operands{unknown: value.HasUnknown(v), secret: value.HasSecret(v)}
	var out bytes.Buffer
	if writeJSON(&out, value.Reveal(v)) != nil {
		return nil, errors.New("the argument of Fn::ToJsonString cannot be written as JSON")
	}
	return o.result(out.String())
}

// cidr cuts subnets from the start of a block. The size is in host bits: 8 gives a /24 of IPv4.
func cidr(block, count, size any) (any, error) {
	var o operands
	text := o.text(block, "the address block of Fn::Cidr")
	subnets, hostBits := o.whole(count, "the count of Fn::Cidr"), o.whole(size, "the number of host bits of Fn::Cidr")
	if !o.ready() {
		return o.result(nil)
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return nil, fmt.Errorf("the address block %s of Fn::Cidr is not in CIDR notation, such as 10.0.0.0/16", o.quote(text))
	}
	if subnets < 1 || subnets > 256 {
		return nil, fmt.Errorf("the count %s of Fn::Cidr must be from 1 to 256", o.show(subnets))
	}
	width := prefix.Addr().BitLen()
	if spare := width - prefix.Bits() - hostBits; hostBits < 0 || spare < 0 || spare < 8 && subnets > 1<<spare {
		return nil, fmt.Errorf("the address block %s of Fn::Cidr has no room for %s subnets of %s host bits; ask for fewer or smaller ones",
			o.show(text), o.show(subnets), o.show(hostBits))
	}
	next := new(big.Int).SetBytes(prefix.Masked().Addr().AsSlice())
	step := new(big.Int).Lsh(big.NewInt(1), uint(hostBits))
	blocks := make([]any, subnets)
	for i := range blocks {
		address, _ := netip.AddrFromSlice(next.FillBytes(make([]byte, width/8)))
		blocks[i] = netip.PrefixFrom(address, width-hostBits).String()
		next.Add(next, step)
	}
	return o.result(blocks)
}

// findInRows is Fn::FindInMap on a mapping that is written out as rows. fallback holds the default, if any.
func findInRows(rows, top, second any, fallback []any) (any, error) {
	var o operands
	topKey, secondKey := o.text(top, "a key of Fn::FindInMap"), o.text(second, "a key of Fn::FindInMap")
	for _, row := range o.list(rows, "the mapping of Fn::FindInMap") {
		if cells, _ := row.([]any); len(cells) == 3 && cells[0] == topKey && cells[1] == secondKey {
			return o.result(cells[2])
		}
	}
	switch {
	case !o.ready():
		return o.result(nil)
	case len(fallback) > 0:
		return o.result(fallback[0])
	}
	return nil, fmt.Errorf("the mapping of Fn::FindInMap has no value under the keys %s and %s; add one", o.show(topKey), o.show(secondKey))
}
