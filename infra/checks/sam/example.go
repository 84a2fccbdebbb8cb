package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"updraft/engine/template"
	"updraft/events"
	"updraft/providers"
	"updraft/schema"
)

const mainRegion = "ap-southeast-1"

// example is a template, with what SAM makes of it in each region.
type example struct {
	name  string
	input []byte
	want  map[string]map[string]any
}

func readExample(folder fs.FS, name string) (example, error) {
	e := example{name: name, want: map[string]map[string]any{}}
	var err error
	if e.input, err = fs.ReadFile(folder, "input/"+name+".yaml"); err != nil {
		return e, err
	}
	for region, subfolder := range map[string]string{mainRegion: "", "cn-north-1": "aws-cn", "us-gov-west-1": "aws-us-gov"} {
		data, err := fs.ReadFile(folder, path.Join("output", subfolder, name+".json"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return e, err
		}
		var want map[string]any
		if err := json.Unmarshal(data, &want); err != nil {
			return e, err
		}
		e.want[region] = want
	}
	return e, nil
}

// refusal is SAM's message, if it refuses the template.
func (e example) refusal() string {
	message, _ := e.want[mainRegion]["errorMessage"].(string)
	return message
}

// apart says why an example cannot be judged offline, if it cannot.
func (e example) apart() string {
	switch want := fmt.Sprint(e.want[mainRegion]); {
	case e.want[mainRegion] == nil:
		return "it has no output"
	case strings.HasPrefix(e.name, "feature_toggle_"):
		return "its output was made with a feature toggle"
	case strings.Contains(string(e.input), "AWS::Serverless-2016-10-31-"):
		return "it names a test build of the transform"
	case strings.Contains(want, "awsserverlessrepo-changesets"), strings.Contains(want, "Cannot access application"), strings.Contains(want, "Timed out waiting"):
		return "its output was made by a mock of the Serverless Application Repository"
	}
	return ""
}

// expand runs the transform, whose line most examples leave out.
func (e example) expand(region string) (*template.Node, []events.Problem) {
	document, problems := template.Read(e.input)
	if len(problems) > 0 {
		return nil, problems
	}
	if document.Get("Transform") == nil {
		name := &template.Node{Kind: template.StringNode, Text: "AWS::Serverless-2016-10-31"}
		document.Entries = append(document.Entries, template.Entry{Key: "Transform", Value: name})
	}
	scope := providers.Scope{Region: region, Partition: schema.Partition(region)}
	expanded, _, problems := template.Expand(context.Background(), template.Input{Document: document, Stack: "Example", Scope: scope})
	return expanded, problems
}

// check returns what is wrong, or "".
func (e example) check() string {
	if message := e.refusal(); message != "" {
		_, problems := e.expand(mainRegion)
		return checkRefusal(message, problems)
	}
	for _, region := range slices.Sorted(maps.Keys(e.want)) {
		expanded, problems := e.expand(region)
		if len(problems) > 0 {
			return fmt.Sprintf("refused: %s, line %d: %s", problems[0].LogicalID, problems[0].Line, problems[0].Message)
		}
		var got any
		data, _ := expanded.MarshalJSON()
		if err := json.Unmarshal(data, &got); err != nil {
			return err.Error()
		}
		if where := difference("", normalize(got), normalize(e.want[region])); where != "" {
			return "in " + region + ", " + where
		}
	}
	return ""
}

var namedResource = regexp.MustCompile(`[Rr]esource with id \[([^\]]+)\]`)

// checkRefusal wants an error for a resource that SAM names. SAM sometimes names what it generates, whose id starts with
// the one that the user wrote, and sometimes no resource at all.
func checkRefusal(message string, problems []events.Problem) string {
	if len(problems) == 0 {
		return "accepted, but SAM says: " + message
	}
	named := namedResource.FindAllStringSubmatch(message, -1)
	for _, match := range named {
		if slices.ContainsFunc(problems, func(p events.Problem) bool { return p.LogicalID != "" && strings.HasPrefix(match[1], p.LogicalID) }) {
			return ""
		}
	}
	if len(named) == 0 {
		return ""
	}
	return fmt.Sprintf("refused for %q (%s), but SAM names %s", problems[0].LogicalID, problems[0].Message, named[0][1])
}

var deploymentHash = regexp.MustCompile(`(Deployment)[0-9a-f]{10}\b|(RestApi deployment id: )[0-9a-f]{40}`)

// normalize sorts every list, as SAM's own comparison does, and takes the hash out of API deployments.
func normalize(v any) any {
	switch v := v.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, item := range v {
			out[deploymentHash.ReplaceAllString(key, "$1")] = normalize(item)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = normalize(item)
		}
		slices.SortFunc(out, func(a, b any) int { return strings.Compare(spell(a), spell(b)) })
		return out
	case string:
		return deploymentHash.ReplaceAllString(v, "$1$2")
	}
	return v
}

func spell(v any) string {
	data, _ := json.Marshal(v) // it was read from JSON
	return string(data)
}

// difference describes the first place where two values differ, or returns "".
func difference(at string, got, want any) string {
	if spell(got) == spell(want) {
		return ""
	}
	gotMap, _ := got.(map[string]any)
	if wantMap, _ := want.(map[string]any); gotMap != nil && wantMap != nil {
		both := maps.Clone(gotMap)
		maps.Copy(both, wantMap)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			if where := difference(at+"/"+key, gotMap[key], wantMap[key]); where != "" {
				return where
			}
		}
	}
	return fmt.Sprintf("%s is %.300s, and SAM's is %.300s", at, spell(got), spell(want))
}
