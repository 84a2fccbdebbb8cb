package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"updraft/providers"
	"updraft/providers/internal/botocore"
	"updraft/providers/internal/kit"
	"updraft/providers/registry"
)

// A recording is the replies of one test, by "<endpoint prefix>.<Operation>". Requests were not kept, so each call
// gets the first reply to its operation.
type recording map[string]reply

type reply struct {
	Status int            `json:"status_code"`
	Data   map[string]any `json:"data"`
}

// A player serves a recording to the providers.
type player struct {
	models    *botocore.Models
	recording recording
	// calls are those of the present read, and unknown the first error that was not the recording's.
	calls   []string
	unknown error
}

func (p *player) answer(operation string, input any) (any, error) {
	prefix, err := p.models.EndpointPrefix(input)
	if err != nil {
		p.unknown = err
		return nil, err
	}
	call := prefix + "." + operation
	recorded, again := p.recording[call], slices.Contains(p.calls, call)
	p.calls = append(p.calls, call)
	if failure, failed := recorded.Data["Error"].(map[string]any); failed {
		return nil, refusal(recorded.Status, fmt.Sprint(failure["Code"]), fmt.Sprint(failure["Message"]))
	}
	if again && len(p.calls) > maxCalls {
		return nil, nil // A page that names a next one would be served for ever.
	}
	return recorded.Data, nil
}

const (
	maxCalls = 50
	// maxIDs bounds the values of one reply that are tried as a physical id.
	maxIDs = 12
)

// judgeReplies reads each type from each recording that has the first call of its Read, as an import would. A second
// read, with what the first gave as the record, must find no drift.
func judgeReplies(folder fs.FS, files []string) (*tally, error) {
	if os.Getenv(botocore.Variable) == "" {
		return nil, errors.New("replies need botocore's models: run this with `make evidence`")
	}
	recordings, err := loadRecordings(folder, files)
	if err != nil {
		return nil, err
	}
	p := &player{models: botocore.Open(os.Getenv(botocore.Variable))}
	known, result, reads, types := registry.New(answering(p.answer)), &tally{}, 0, 0
	for _, typeName := range known.Types() {
		r := reader{p, known.Provider(typeName), typeName}
		p.recording = nil
		_, _ = r.read("id|id|id", nil) // Only its first call is of interest.
		if len(p.calls) == 0 {
			continue
		}
		first, before := p.calls[0], reads
		for _, name := range kit.Keys(recordings) {
			if p.recording = recordings[name]; p.recording[first].Data != nil && r.judge(result, name, idsIn(p.recording[first].Data)) {
				reads++
			}
		}
		if reads > before {
			types++
		}
	}
	result.summary = fmt.Sprintf("%d resources of %d types read, of %d that have a provider", reads, types, len(known.Types()))
	return result, p.unknown
}

func loadRecordings(folder fs.FS, files []string) (map[string]recording, error) {
	recordings := map[string]recording{}
	for _, name := range files {
		call, first := strings.CutSuffix(path.Base(name), "_1.json")
		if !first {
			continue
		}
		var recorded reply
		text, err := fs.ReadFile(folder, name)
		if err == nil {
			err = json.Unmarshal(text, &recorded)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		if recordings[path.Dir(name)] == nil {
			recordings[path.Dir(name)] = recording{}
		}
		recordings[path.Dir(name)][call] = recorded
	}
	return recordings, nil
}

type reader struct {
	*player
	provider providers.Provider
	typeName string
}

var errPanicked = errors.New("it panics")

func (r reader) read(id string, properties providers.Properties) (seen providers.Observation, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPanicked, cause)
		}
	}()
	r.calls = nil
	return r.provider.Read(context.Background(), &providers.Request{
		Scope: scope(), Type: r.typeName, Prior: &providers.Record{Type: r.typeName, PhysicalID: id, Properties: properties},
	})
}

// judge reports whether one of the ids led to a resource.
func (r reader) judge(result *tally, name string, ids []string) bool {
	for _, id := range ids {
		seen, err := r.read(id, nil)
		if err == nil {
			seen, err = r.read(id, seen.Properties)
		}
		switch class := providers.ClassOf(err); {
		case err == nil:
			for _, difference := range seen.Differences {
				result.find(name, "drifts from itself: %s %s", r.typeName, withoutIndexes(difference.Path))
			}
			return true
		case class == providers.NotFound, class == providers.Invalid, len(r.calls) == 0 && !errors.Is(err, errPanicked): // It is not the id of this resource.
		case class == providers.Denied, class == providers.Throttled:
			return false
		case len(r.calls) > 0 && r.recording[r.calls[len(r.calls)-1]].Data == nil && errors.Is(err, errPanicked):
			return false // It met the empty answer to a call that was not recorded.
		default:
			result.find(name, "cannot be read: %s: %s", r.typeName, strings.ReplaceAll(err.Error(), id, "ID"))
			return false
		}
	}
	return false
}

var namesAnID = regexp.MustCompile(`(?i)(id|arn|name|url)$`)

// idsIn returns what may be the id of the resource that a reply describes, the outermost first, and then a made-up one.
func idsIn(data map[string]any) []string {
	var ids []string
	for level := []any{data}; len(level) > 0; level = level[1:] {
		switch value := level[0].(type) {
		case []any:
			level = append(level, value[:min(1, len(value))]...)
		case map[string]any:
			for _, key := range kit.Keys(value) {
				if text, _ := value[key].(string); text != "" && namesAnID.MatchString(key) {
					ids = append(ids, text, "id|"+text)
				} else if key != "ResponseMetadata" {
					level = append(level, value[key])
				}
			}
		}
	}
	return append(ids[:min(len(ids), 2*maxIDs)], "id|id|id")
}

func withoutIndexes(dotted string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(dotted, "."), func(segment string) bool { return strings.Trim(segment, "0123456789") == "" }), ".")
}
