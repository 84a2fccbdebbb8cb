package route_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"updraft/engine/route"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers/coverage"
	"updraft/schema"
)

// TestMain fixes the seed. -rapid.seed and -rapid.checks on the command line override it.
func TestMain(m *testing.M) {
	for name, text := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, text); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func TestTheDiffsRouteIsTheDeploysWhenValuesAreKnown(t *testing.T) {
	cases := situations()
	rapid.Check(t, func(t *rapid.T) {
		s := cases.Draw(t, "situation")
		planned, deployed := s.diff().Header.Rows[0], events.Resource{}
		verdict := s.deploy()
		verdict.Describe(&deployed)
		require.False(t, planned.RouteDeferred)
		require.Equal(t, deployed.ProvisionedBy, planned.ProvisionedBy)
		require.Equal(t, deployed.Action, planned.Action)
		require.Equal(t, deployed.ViaCloudControl, planned.ViaCloudControl)
		require.Equal(t, deployed.ReturningToSDK, planned.ReturningToSDK)
	})
}

func TestADiffThatCannotKnowTheRouteSaysSo(t *testing.T) {
	cases := situations()
	rapid.Check(t, func(t *rapid.T) {
		s := cases.Draw(t, "situation")
		deployed := s.deploy()
		s.Properties = hide(t, s.Properties).(map[string]any)
		if planned := s.diff().Header.Rows[0]; !planned.RouteDeferred {
			require.Equal(t, deployed.Route.Route, planned.ProvisionedBy, "with %v", s.Properties)
		}
	})
}

func TestEveryKeyIsSentOrNamed(t *testing.T) {
	cases := situations()
	rapid.Check(t, func(t *rapid.T) {
		s := cases.Draw(t, "situation")
		if route.Custom(s.Type) || route.Inert(s.Type) {
			return
		}
		verdict := s.deploy()
		var tree coverage.Tree
		if verdict.Route.Route == events.SDK {
			tree = coverage.Lookup(s.Type).Handled
		}
		for _, path := range lost(s.Properties, verdict.Sent, tree, nil) {
			require.True(t, slices.ContainsFunc(slices.Concat(verdict.Warnings, verdict.Errors), func(p events.Problem) bool {
				for end := range path {
					name := strings.Join(path[:end+1], ".")
					if strings.HasPrefix(p.Message, name+" is ") && strings.Contains(strings.ToLower(p.Message), "not sent") || strings.Contains(p.Message, "does not send "+name+",") {
						return true
					}
				}
				return false
			}), "%v is not sent, and nothing says so: %v", path, verdict.Findings)
		}
		require.Empty(t, lost(verdict.Sent, verdict.Sent, tree, nil), "the provider is given what it does not handle")
		if facts := schema.Lookup(s.Type); facts != nil {
			for _, path := range facts.ReadOnly {
				require.Empty(t, value.At(verdict.Sent, path), "%s is read-only", path)
			}
		}
	})
}

// lost lists the leaves of wanted that are not in sent, or that a provider with the tree would not read.
func lost(wanted, sent any, tree coverage.Tree, path []string) [][]string {
	var found [][]string
	switch wanted := wanted.(type) {
	case map[string]any:
		got, _ := sent.(map[string]any)
		for key, item := range wanted {
			below, handled := tree[key]
			arrived := got[key]
			if tree != nil && !handled {
				arrived = nil
			}
			found = append(found, lost(item, arrived, below, append(slices.Clone(path), value.Escape(key)))...)
		}
	case []any:
		got, _ := sent.([]any)
		got = append(slices.Clone(got), make([]any, len(wanted))...)
		for i, item := range wanted {
			found = append(found, lost(item, got[i], tree, path)...)
		}
	default:
		if wanted != sent {
			found = append(found, path)
		}
	}
	return found
}

func TestTheSameDeployAgainChangesNothing(t *testing.T) {
	cases := situations()
	rapid.Check(t, func(t *rapid.T) {
		s := cases.Draw(t, "situation")
		first := s.deploy()
		s.Prior = recordOf(first)
		again := s.deploy()
		require.Equal(t, events.ActionNone, again.Action, "%s: %v", again.Reason, again.Changes)
		require.Equal(t, first.Route.Route, again.Route.Route)
	})
}

func TestTheOptionInTheRouteLineKeepsTheSDK(t *testing.T) {
	cases := situations()
	rapid.Check(t, func(t *rapid.T) {
		s := cases.Draw(t, "situation")
		s.Prior = nil
		for _, note := range s.deploy().Notes {
			_, entries, _ := strings.Cut(note.Message, "--prefer-sdk-route ")
			options, problems := events.ParseOptions(events.Deploy, map[string][]string{"prefer-sdk-route": append(s.Options.PreferSDKRoute, entries)})
			require.Empty(t, problems)
			s.Options = options
			require.Equal(t, events.SDK, s.deploy().Route.Route)
		}
	})
}
