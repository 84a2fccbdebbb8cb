package template_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"updraft/engine/template"
	"updraft/engine/value"
)

func writes(name, v string) string {
	return fmt.Sprintf("{Type: AWS::SSM::Parameter, Properties: {Name: %s, Type: String, Value: %s}}", name, v)
}

func stackAfter(file, needs, parameters string) string {
	return fmt.Sprintf("{Type: AWS::CloudFormation::Stack, DependsOn: [%s], Properties: {TemplateURL: 'https://b/%s', Parameters: {%s}}}", needs, file, parameters)
}

func withV(parameterType string) string {
	return "Parameters: {V: {Type: '" + parameterType + "', Default: /app/size}}\nResources: {R: {Type: A::B::C, Properties: {V: !Ref V}}}"
}

func lookupFiles() option {
	const typed = "AWS::SSM::Parameter::Value<String>"
	return files(map[string]string{
		"https://b/typed": withV(typed), "https://b/list": withV("AWS::SSM::Parameter::Value<List<String>>"),
		"https://b/plain": withV("String"), "https://b/name": withV("AWS::SSM::Parameter::Name"),
		"https://b/writer":  "Resources: {W: " + writes("/app/size", "inner") + "}",
		"https://b/both":    strings.Replace(withV(typed), "{R:", "{W: "+writes("/app/size", "own")+", R:", 1),
		"https://b/decides": "Conditions: {C: !Equals [!Ref V, new]}\n" + strings.Replace(withV(typed), "V: !Ref V", "V: !If [C, a, b]", 1),
		"https://b/output":  withV(typed) + "\nOutputs: {O: {Value: !Ref V, Export: {Name: o}}}",
	})
}

// The account has /app/size as large.
func TestANestedStackReadsAParameterAsTheRunLeavesIt(t *testing.T) {
	const custom = "{Type: Custom::C, Properties: {ServiceToken: t, Name: %s}}"
	size := writes("/app/size", "new")
	for reason, c := range map[string]struct{ w, s, want string }{
		"a new parameter":            {writes("/new", "teal"), stackAfter("typed", "W", "V: /new"), `"teal"`},
		"a new value":                {size, stackAfter("typed", "W", ""), `"new"`},
		"through another resource":   {size, stackAfter("typed", "Gate", ""), `"new"`},
		"with no DependsOn":          {size, stackAfter("typed", "", ""), `"new"`},
		"from a sibling":             {stackAfter("writer", "", ""), stackAfter("typed", "W", ""), `"inner"`},
		"from an unordered sibling":  {stackAfter("writer", "", ""), stackAfter("typed", "", ""), `"inner"`},
		"by Ref":                     {size, stackAfter("typed", "", "V: !Ref W"), `"new"`},
		"by a generated name":        {writes("!Ref AWS::NoValue", "5"), stackAfter("typed", "", "V: !Ref W"), `"5"`},
		"by its ARN":                 {size, stackAfter("typed", "W", "V: 'arn:aws:ssm:eu-west-1:111122223333:parameter/app/size'"), `"new"`},
		"a value from a resource":    {writes("/app/size", "!Ref Topic"), stackAfter("list", "W", ""), `["<Topic>"]`},
		"a list":                     {writes("/app/size", "'a,b'"), stackAfter("list", "W", ""), `["a", "b"]`},
		"in a condition":             {size, stackAfter("decides", "W", ""), `"a"`},
		"by a reference":             {writes("/app/size", "!Ref Topic"), stackAfter("plain", "W", "V: 'a-{{resolve:ssm:/app/size}}'"), `"a-<Topic>"`},
		"only its name":              {writes("/new", "teal"), stackAfter("name", "W", "V: /new"), `"/new"`},
		"written afterwards":         {strings.Replace(size, "{", "{DependsOn: S, ", 1), stackAfter("typed", "", ""), `"large"`},
		"written by the same stack":  {"{Type: A::B::C}", stackAfter("both", "", ""), `"large"`},
		"named to a custom resource": {fmt.Sprintf(custom, "/app/size"), stackAfter("typed", "Gate", ""), `"<W.the SSM parameter /app/size>"`},
		"left to a custom resource":  {fmt.Sprintf(custom, "x"), stackAfter("typed", "W", "V: /new"), `"<W.the SSM parameter /new>"`},
		"beside a custom resource":   {fmt.Sprintf(custom, "x"), stackAfter("typed", "W", ""), `"large"`},
	} {
		t.Run(reason, func(t *testing.T) {
			entries := []string{"S: " + c.s, "Gate: {Type: A::B::C, DependsOn: W}", "W: " + c.w, "Topic: {Type: A::B::C}"}
			for range 2 {
				loaded := load(t, "Resources: {"+strings.Join(entries, ", ")+"}", lookupFiles())
				assert.JSONEq(t, `{"V": `+c.want+`}`, finished(t, resource(t, loaded, "S/R"), nil))
				slices.Reverse(entries)
			}
		})
	}
	refused(t, "Resources: {W: "+fmt.Sprintf(custom, "/app/size")+", S: "+stackAfter("output", "W", "")+"}", "VALUE_NOT_KNOWN_YET", "custom resource", lookupFiles())
}

func TestAParameterThatTheRunLeavesAloneIsReadFromTheAccount(t *testing.T) {
	text := "Resources: {W: " + writes("/app/size", "placeholder") + ", S: " + stackAfter("typed", "W", "") + "}\nOutputs: {O: {Value: '{{resolve:ssm:/app/size}}'}}"
	for deployed, want := range map[string][2]string{"placeholder": {"large", "{{resolve:ssm:/app/size}}"}, "older": {"placeholder", "placeholder"}} {
		loaded := load(t, text, lookupFiles(), func(in *template.Input) {
			in.Deployed = map[string]value.Map{"W": {"Name": "/app/size", "Type": "String", "Value": deployed}}
		})
		assert.Equal(t, want[0], resource(t, loaded, "S/R").Properties["V"])
		assert.Equal(t, want[1], loaded.Outputs[0].Value)
	}
}

func TestAReferenceWaitsForItsWriterUnlessThatComesLater(t *testing.T) {
	const reader = "R: {Type: A::B::C, Properties: {V: '{{resolve:ssm:/app/size}}'}}"
	assert.Equal(t, []string{"W"}, resource(t, load(t, "Resources: {"+reader+", W: "+writes("/app/size", "a")+"}"), "R").Needs)
	assert.Empty(t, resource(t, load(t, "Resources: {"+reader+", W: "+writes("/app/size", "!Ref R")+"}"), "R").Needs)
}

func TestAnIndirectNeedIsLoadedBeforeAnythingIsAsked(t *testing.T) {
	fake := &account{asked: map[string]int{}, files: map[string]string{
		"https://b/net": topic + "Outputs: {O: {Value: !Ref Topic, Export: {Name: topic}}}",
		"https://b/app": "Resources: {R: {Type: A::B::C, Properties: {V: !ImportValue topic}}}",
	}}
	loaded := load(t, "Resources: {App: "+stackAfter("app", "Gate", "")+", Gate: {Type: A::B::C, DependsOn: Net}, Net: "+stackAfter("net", "", "")+"}",
		func(in *template.Input) { in.Account = fake })
	assert.Equal(t, []string{"Net/Topic"}, resource(t, loaded, "App/R").Reads)
	assert.Zero(t, fake.asked["export topic"])
}

func shuffled(t *rapid.T, n *template.Node) *template.Node {
	out := *n
	out.Entries = rapid.Permutation(n.Entries).Draw(t, "keys")
	for i := range out.Entries {
		out.Entries[i].Value = shuffled(t, out.Entries[i].Value)
	}
	return &out
}

// Each part gives an export or a parameter, and reads those of earlier parts, with or without saying that it needs them.
func TestTheOrderOfKeysNeverMatters(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		texts, parts, exports, parameters := map[string]string{}, []string{}, []string{"net-vpc"}, []string{"/app/size"}
		for i := range rapid.IntRange(2, 7).Draw(rt, "parts") {
			var needs []string
			for j := range i {
				if rapid.IntRange(0, 2).Draw(rt, "needs") == 0 {
					needs = append(needs, fmt.Sprint("P", j))
				}
			}
			name, parameter := fmt.Sprint("P", i), rapid.SampledFrom(parameters).Draw(rt, "parameter")
			reads := fmt.Sprintf("!Join ['', [!ImportValue %s, '{{resolve:ssm:%s}}']]", rapid.SampledFrom(exports).Draw(rt, "export"), parameter)
			part := stackAfter(name, strings.Join(needs, ", "), "")
			switch kind := rapid.SampledFrom([]string{"resource", "stack", "deep stack"}).Draw(rt, "kind"); kind {
			case "resource":
				part = strings.Replace(writes("/"+name, reads), "{", "{DependsOn: ["+strings.Join(needs, ", ")+"], ", 1)
			default:
				body := fmt.Sprintf("Parameters: {V: {Type: 'AWS::SSM::Parameter::Value<String>', Default: %s}}\nResources: {W: %s, R: {Type: A::B::C, Properties: {V: %s}}}\n"+
					"Outputs: {O: {Value: !Sub '${V}${R}', Export: {Name: %s}}}", parameter, writes("/"+name, "!Sub '${V}+'"), reads, name)
				if texts["https://b/"+name], exports = body, append(exports, name); kind == "deep stack" {
					texts["https://b/"+name], texts["https://b/in"+name] = "Resources: {Inner: "+stackAfter("in"+name, "", "")+"}", body
				}
			}
			parts, parameters = append(parts, name+": "+part), append(parameters, "/"+name)
		}
		text := "Resources: {" + strings.Join(parts, ", ") + "}"
		reduce := func(arrange func(*template.Node) *template.Node) *template.Template {
			arranged := map[string]string{}
			for _, address := range slices.Sorted(maps.Keys(texts)) {
				arranged[address] = string(template.Write(arrange(read(t, strings.ReplaceAll("{"+texts[address]+"}", "\n", ", ")))))
			}
			loaded, problems := template.Load(t.Context(), input(arrange(read(t, text)), files(arranged)))
			require.Empty(rt, problems, text)
			slices.SortFunc(loaded.Resources, func(a, b *template.Resource) int { return strings.Compare(a.Address, b.Address) })
			slices.SortFunc(loaded.Outputs, func(a, b template.Output) int { return strings.Compare(a.Name, b.Name) })
			return loaded
		}
		require.Equal(rt, reduce(func(n *template.Node) *template.Node { return n }), reduce(func(n *template.Node) *template.Node { return shuffled(rt, n) }), text)
	})
}
