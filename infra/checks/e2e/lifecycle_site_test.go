package e2e

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

// The lifecycle tests use types that only the stand-in for Cloud Control holds, so a listing is theirs alone.
const (
	// iotThing may have a fixed name, and takes any attributes in place.
	iotThing = "AWS::IoT::Thing"
	// contactList is stateful, and takes tags.
	contactList = "AWS::SES::ContactList"
	// namedQuery cannot be updated, and AWS gives it its id.
	namedQuery = "AWS::Athena::NamedQuery"
	// aclAssociation is deleted before its replacement is made.
	aclAssociation = "AWS::EC2::SubnetNetworkAclAssociation"
)

const lambdaTrust = "AssumeRolePolicyDocument: {Version: 2012-10-17, Statement: [{Effect: Allow, Action: 'sts:AssumeRole', Principal: {Service: lambda.amazonaws.com}}]}"

type plannedActions = map[string]events.ResourceAction

// watchedStack is a stack whose changes to the account are noted, and refused if they hold the word BROKEN.
type watchedStack struct {
	*stack
	*accountWatch
}

type accountWatch struct {
	mu sync.Mutex
	// calls are the changes that were let through, each as its operation and its body without quotes.
	calls   []string
	refused *regexp.Regexp
}

func newWatchedStack(t *testing.T) *watchedStack {
	parallel(t)
	return watchStack(newStack(t))
}

func watchStack(s *stack) *watchedStack {
	w := &accountWatch{}
	s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if c.Caller == sandbox.Outside || c.Own || sandbox.IsRead(c.Operation) {
			return next(c)
		}
		call := c.Operation + " " + strings.NewReplacer(`\`, "", `"`, "").Replace(string(c.Body))
		if !w.admit(call) {
			// Like many services, it quotes the request.
			return c.Fail(http.StatusBadRequest, "InvalidRequestException", "refused by the test: "+string(c.Body))
		}
		return next(c)
	})
	return &watchedStack{s, w}
}

func (w *accountWatch) admit(call string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if strings.Contains(call, "BROKEN") || w.refused != nil && w.refused.MatchString(call) {
		return false
	}
	w.calls = append(w.calls, call)
	return true
}

// refuse makes the account refuse the changes that match too, or with "" no longer.
func (w *accountWatch) refuse(pattern string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refused = nil; pattern != "" {
		w.refused = regexp.MustCompile(pattern)
	}
}

// taken returns the changes since it was last called.
func (w *accountWatch) taken() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls := w.calls
	w.calls = nil
	return calls
}

// other is another stack in the same account.
func (s *watchedStack) other(name string) *watchedStack {
	return &watchedStack{s.site.stack(name), s.accountWatch}
}

// requireInOrder fails unless calls has a match of each pattern, in that order.
func requireInOrder(t *testing.T, calls []string, patterns ...string) {
	t.Helper()
	last := -1
	for _, pattern := range patterns {
		at := slices.IndexFunc(calls, regexp.MustCompile(pattern).MatchString)
		require.Greater(t, at, last, "%s is missing or early in:\n%s", pattern, strings.Join(calls, "\n"))
		last = at
	}
}

// listed gives the ids of all resources of a type in the account.
func (s *watchedStack) listed(typeName string) []string {
	s.t.Helper()
	out, err := cloudcontrol.NewFromConfig(s.cfg).ListResources(s.t.Context(), &cloudcontrol.ListResourcesInput{TypeName: &typeName})
	require.NoError(s.t, err)
	var ids []string
	for _, each := range out.ResourceDescriptions {
		ids = append(ids, *each.Identifier)
	}
	return ids
}

// held gives what the account holds for a logical id, as JSON without its quotes.
func (s *watchedStack) held(address string) string {
	s.t.Helper()
	record := s.record(address)
	written := s.CloudControl().Written(record.Type, record.PhysicalID)
	require.NotNil(s.t, written, "%s is not in the account", address)
	text, err := json.Marshal(written)
	require.NoError(s.t, err)
	return strings.ReplaceAll(string(text), `"`, "")
}

// refusedUntouched deploys a template that must be refused before any change, and returns the refusal.
func (s *watchedStack) refusedUntouched(code, body string, options ...string) events.Problem {
	s.t.Helper()
	s.taken()
	report := s.deploy(body, options...).is(events.Refused)
	require.Empty(s.t, s.taken())
	return report.problem(report.Errors, code)
}

// resourcesOf is a template of resources that are each given on a line.
func resourcesOf(lines ...string) string {
	return "Resources:\n  " + strings.Join(lines, "\n  ") + "\n"
}

// resourceLine declares a resource. properties and attributes are YAML, without the outer braces.
func resourceLine(id, typeName, properties string, attributes ...string) string {
	return id + ": {" + strings.Join(append([]string{"Type: '" + typeName + "'", "Properties: {" + properties + "}"}, attributes...), ", ") + "}"
}

// thingLine declares a thing that holds one value, with a fixed name unless that is "".
func thingLine(id, name, v string, attributes ...string) string {
	if name != "" {
		name = "ThingName: " + name + ", "
	}
	return resourceLine(id, iotThing, name+"AttributePayload: {Attributes: {v: "+v+" }}", attributes...)
}

func queryLine(id, text string, attributes ...string) string {
	return resourceLine(id, namedQuery, "Database: shop, QueryString: "+text+" ", attributes...)
}

// withSettings is a deployment file of a template and further keys, each given on a line.
func withSettings(template string, lines ...string) string {
	return strings.Join(lines, "\n") + "\ntemplate:\n  " + strings.ReplaceAll(template, "\n", "\n  ")
}
