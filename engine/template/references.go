package template

import (
	"errors"
	"fmt"
	"strings"

	"updraft/engine/value"
)

// The services of a dynamic reference.
const (
	ServiceSSM            = "ssm"
	ServiceSSMSecure      = "ssm-secure"
	ServiceSecretsManager = "secretsmanager"
)

const referenceStart, referenceEnd = "{{resolve:", "}}"

// Reference is a dynamic reference. Text is all of it, with the braces. For ssm and ssm-secure, Name includes
// any :version; for secretsmanager it is the secret's name or ARN.
type Reference struct{ Text, Service, Name, JSONKey, VersionStage, VersionID string }

// ResolveReferences returns v with the dynamic references in its strings replaced, inside Secrets too. lookup returns
// a string, a Secret, Unknown, or nil to leave the reference as it is. What it returns is not searched again.
//
// A reference inside a Secret is itself secret, so an error about one has a message that names nothing. It still
// wraps lookup's error.
func ResolveReferences(v any, lookup func(Reference) (resolved any, err error)) (any, error) {
	var used allowance
	return resolveReferences(v, func(reference Reference) (any, error) { return used.count(lookup(reference)) })
}

func resolveReferences(v any, lookup func(Reference) (any, error)) (any, error) {
	switch v := v.(type) {
	case string:
		return resolveText(v, lookup)
	case value.Secret:
		resolved, err := resolveReferences(v.Value, lookup)
		if err != nil {
			return nil, hiddenError{err}
		}
		if value.HasUnknown(resolved) {
			return value.Unknown{}, nil
		}
		return value.Secret{Value: value.Reveal(resolved)}, nil
	case value.Map:
		return resolveReferences(map[string]any(v), lookup)
	case map[string]any:
		out := make(map[string]any, len(v))
		for _, key := range sortedKeys(v) {
			var err error
			if out[key], err = resolveReferences(v[key], lookup); err != nil {
				return nil, err
			}
		}
		return out, nil
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			var err error
			if out[i], err = resolveReferences(item, lookup); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	return v, nil
}

type hiddenError struct{ cause error }

func (hiddenError) Error() string {
	return "a dynamic reference inside a secret value could not be resolved; check its form, and that what it names exists and may be read"
}

func (e hiddenError) Unwrap() error { return e.cause }

func resolveText(text string, lookup func(Reference) (any, error)) (any, error) {
	var pieces []any
	for {
		before, written, after, found := cutReference(text)
		if !found {
			break
		}
		reference, err := parseReference(written)
		if err != nil {
			return nil, fmt.Errorf("the dynamic reference %s is malformed: %w", written, err)
		}
		resolved, err := lookup(reference)
		if err != nil {
			return nil, err
		}
		if resolved == nil {
			resolved = written
		}
		pieces, text = append(pieces, before, resolved), after
	}
	if pieces == nil {
		return text, nil
	}
	return join("", append(pieces, text))
}

func cutReference(text string) (before, reference, after string, found bool) {
	start := strings.Index(text, referenceStart)
	if start < 0 {
		return "", "", "", false
	}
	size := strings.Index(text[start:], referenceEnd)
	if size < 0 {
		return "", "", "", false
	}
	end := start + size + len(referenceEnd)
	return text[:start], text[start:end], text[end:], true
}

// parseReference sets Service even if it fails. Its errors quote nothing of the text.
func parseReference(text string) (Reference, error) {
	service, rest, _ := strings.Cut(text[len(referenceStart):len(text)-len(referenceEnd)], ":")
	reference := Reference{Text: text, Service: service}
	switch service {
	case ServiceSSM, ServiceSSMSecure:
		name, fields := cutName(rest, 6)
		reference.Name = rest
		odd := func(c rune) bool { return !isAlphanumeric(c) && !strings.ContainsRune("_.-/:", c) }
		if name == "" || strings.ContainsFunc(name, odd) || len(fields) > 1 || len(fields) == 1 && !allDigits(fields[0]) {
			return reference, errors.New("write a parameter's name, of letters, digits and _.-/, and then at most a version number after a colon")
		}
	case ServiceSecretsManager:
		name, fields := cutName(rest, 7)
		if name == "" || strings.Contains(name, "{") || len(fields) > 4 || len(fields) > 0 && fields[0] != "" && fields[0] != "SecretString" {
			return reference, errors.New("write secret-id:SecretString:json-key:version-stage:version-id, of which only the id is needed")
		}
		fields = append(fields, "", "", "", "")
		reference.Name, reference.JSONKey, reference.VersionStage, reference.VersionID = name, fields[1], fields[2], fields[3]
		if reference.VersionStage != "" && reference.VersionID != "" {
			return reference, errors.New("give a version stage or a version id, not both")
		}
	default:
		return reference, errors.New("the service must be ssm, ssm-secure or secretsmanager")
	}
	return reference, nil
}

// cutName splits text at its colons into a name, which if it is an ARN takes arnFields of them, and the rest.
func cutName(text string, arnFields int) (name string, rest []string) {
	fields := strings.Split(text, ":")
	if fields[0] == "arn" && len(fields) >= arnFields {
		return strings.Join(fields[:arnFields], ":"), fields[arnFields:]
	}
	return fields[0], fields[1:]
}
