package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
	"updraft/infra/sandbox"
)

func (s *site) ssmValue(name string) string {
	s.t.Helper()
	out, err := ssm.NewFromConfig(s.cfg).GetParameter(s.t.Context(), &ssm.GetParameterInput{Name: new("/" + s.name + "/" + name)})
	require.NoError(s.t, err)
	return *out.Parameter.Value
}

func (s *site) setSSMValue(name, text string) error {
	_, err := ssm.NewFromConfig(s.cfg).PutParameter(s.t.Context(), &ssm.PutParameterInput{Name: new("/" + s.name + "/" + name), Value: &text, Type: "String", Overwrite: new(true)})
	return err
}

// relay is a stack that writes its word, after the value of an earlier relay, to an SSM parameter of its own name.
type relay struct {
	name, word string
	// from is the earlier relay, or nil, and by says how that is read.
	from *relay
	by   string
	// first is the word that it had when its export was made, which may not change while it is imported.
	first string
}

func (r *relay) want() string {
	switch {
	case r.from == nil:
		return r.word
	case r.by == "export":
		return r.from.first + r.word
	}
	return r.from.want() + r.word
}

func (r *relay) template(site string) string {
	parameters, read := "", "''"
	switch r.by {
	case "type":
		parameters, read = fmt.Sprintf("Parameters: {V: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /%s/%s}}\n", site, r.from.name), "!Ref V"
	case "reference":
		read = fmt.Sprintf("'{{resolve:ssm:/%s/%s}}'", site, r.from.name)
	case "export":
		read = "!ImportValue " + r.from.name
	}
	return parameters + fmt.Sprintf(`Resources:
  Copy: {Type: AWS::SSM::Parameter, Properties: {Name: /%s/%s, Type: String, Value: !Join ['', [%s, %s]]}}
Outputs:
  First: {Value: %s, Export: {Name: %[2]s}}`, site, r.name, read, r.word, r.first)
}

// relays deploys as nested stacks, in any order of keys, or as the stacks of an app.
type relays struct {
	appSite
	all    []*relay
	nested bool
}

func (s relays) run(rt *rapid.T, action events.Action, options ...string) result {
	var stacks []fake.Stack
	root := "Resources:"
	for _, r := range rapid.Permutation(s.all).Draw(rt, "order") {
		var needs []string
		if r.from != nil {
			needs = []string{r.from.name}
		}
		if stacks = append(stacks, fake.Stack{Name: r.name, Needs: needs, Template: r.template(s.name)}); s.nested {
			s.upload("templates/"+r.name, r.template(s.name))
			root += fmt.Sprintf("\n  %s: {Type: AWS::CloudFormation::Stack, DependsOn: [%s], Properties: {TemplateURL: 's3://updraft/templates/%[1]s'}}", r.name, strings.Join(needs, ""))
		}
	}
	if s.nested {
		return s.stack("Root").run(action, root, options...)
	}
	return s.appSite.run(action, fake.New(stacks...))
}

// TestADiffIsWhatTheDeployDoes holds both against a model. -rapid.seed and -rapid.checks try other and more cases.
func TestADiffIsWhatTheDeployDoes(t *testing.T) {
	for name, text := range map[string]string{"rapid.seed": "1", "rapid.checks": "16", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(text))
			t.Cleanup(func() { require.NoError(t, f.Value.Set(f.DefValue)) })
		}
	}
	word := rapid.SampledFrom([]string{"a", "b"})
	rapid.Check(t, func(rt *rapid.T) {
		s := relays{appSite: appSite{newSite(t, sandbox.Config{})}, nested: rapid.Bool().Draw(rt, "nested")}
		for i := range rapid.IntRange(2, 4).Draw(rt, "stacks") {
			r := &relay{name: fmt.Sprint("S", i), first: word.Draw(rt, "first")}
			if i > 0 {
				r.from, r.by = s.all[rapid.IntRange(0, i-1).Draw(rt, "from")], rapid.SampledFrom([]string{"type", "reference", "export"}).Draw(rt, "by")
			}
			s.all = append(s.all, r)
		}
		had := map[string]string{}
		for range 2 {
			for _, r := range s.all {
				r.word = word.Draw(rt, "word")
			}
			planned := s.run(rt, events.Diff)
			require.Equal(rt, events.Succeeded, planned.Status, planned.Text())
			var options []string
			if s.nested {
				options = append(options, "expect-plan="+planned.PlanHash)
			}
			done := s.run(rt, events.Deploy, options...)
			require.Equal(rt, events.Succeeded, done.Status, done.Text())
			for _, r := range s.all {
				require.Equal(rt, r.want(), s.ssmValue(r.name), r.name)
				want := map[string]events.ResourceAction{"": events.ActionCreate, r.want(): events.ActionNone}[had[r.name]]
				for _, report := range []result{planned, done} {
					row := report.Resources[slices.IndexFunc(report.Resources, func(row events.Resource) bool {
						return row.LogicalID == r.name+"/Copy" || row.Stack == r.name
					})]
					require.Equal(rt, cmp.Or(want, events.ActionUpdate), row.Action, report.Text())
					if want == "" {
						require.Equal(rt, []events.Change{{Path: "Value", Before: had[r.name], After: r.want()}}, row.Changes)
					}
				}
				had[r.name] = r.want()
			}
		}
	})
}

func TestADiffOfAnAppSeesAParameterGo(t *testing.T) {
	s := newAppSite(t)
	base := &relay{name: "Base", word: "a", first: "a"}
	site := fake.Stack{Name: "Site", Needs: []string{"Base"}, Template: (&relay{name: "Site", word: "b", first: "b", from: base, by: "type"}).template(s.name)}
	s.run(events.Deploy, fake.New(fake.Stack{Name: "Base", Template: base.template(s.name)}, site)).ok()
	s.run(events.Diff, fake.New(s.queueStack("Base"), site)).is(events.Refused, "SSM_PARAMETER_NOT_FOUND")
}

func TestANestedStackReadsWhatACustomResourceWrote(t *testing.T) {
	t.Parallel()
	s := newStack(t)
	handler := s.customHandler(types.RuntimeProvidedal2023)
	s.upload("templates/site.yaml", (&relay{name: "Site", word: "b", first: "b", from: &relay{name: "made"}, by: "type"}).template(s.name))
	for _, text := range []string{"one", "two"} {
		remove := s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
			if c.Service == "lambda" && c.Role != "" && !sandbox.IsRead(c.Operation) {
				assert.NoError(t, s.setSSMValue("made", text))
			}
			return next(c)
		})
		s.deploy(fmt.Sprintf(`
Resources:
  Site: {Type: AWS::CloudFormation::Stack, DependsOn: Maker, Properties: {TemplateURL: "s3://updraft/templates/site.yaml"}}
  Maker: {Type: Custom::Maker, Properties: {ServiceToken: "%s", Name: "/{name}/made", Value: %s}}`, handler.arn, text)).ok()
		remove()
		assert.Equal(t, text+"b", s.ssmValue("Site"))
	}
}

func TestAnAppSkipsAStackWithNoResources(t *testing.T) {
	s := newAppSite(t)
	site := s.queueStack("Site")
	site.Needs = []string{"Lookups"}
	for _, action := range []events.Action{events.Diff, events.Deploy} {
		r := s.run(action, fake.New(fake.Stack{Name: "Lookups", Template: "{}"}, site)).ok()
		assert.Equal(t, []string{"Site succeeded"}, stackStatuses(r))
		assert.Equal(t, "Lookups", r.problem(r.Warnings, "EMPTY_STACK").Stack)
	}
	r := s.run(events.Deploy, fake.New(fake.Stack{Name: "Site", Template: `{"Parameters": {}, "Resources": {}}`})).ok()
	assert.Contains(t, r.problem(r.Warnings, "EMPTY_STACK").Message, "updraft destroy Site")
	assert.Contains(t, s.stack("Site").state().Resources, "Queue")
}
