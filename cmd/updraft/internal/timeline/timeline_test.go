package timeline

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
)

func report() *events.Report {
	start := time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC)
	step := func(id string, action events.ResourceAction, from, to int, needs ...string) events.Resource {
		return events.Resource{
			LogicalID: id, Type: "T", Action: action, Status: events.ResourceDone, ProvisionedBy: events.SDK, Needs: needs,
			StartedAt: start.Add(time.Duration(from) * time.Second), FinishedAt: start.Add(time.Duration(to) * time.Second),
		}
	}
	return &events.Report{
		Run: "Shop-deploy-1", Stack: "Shop", Action: events.Deploy, Status: events.Succeeded, StartedAt: start, FinishedAt: start.Add(8 * time.Second),
		Upload:     events.Upload{Key: "deploy/Shop.yaml", VersionID: "v1", By: "ci"},
		Executions: []string{"arn:aws-cn:states:cn-north-1:123456789012:execution:updraft:Shop-deploy-1"},
		Resources: []events.Resource{
			step("Api", events.ActionCreate, 4, 6, "Role", "Slow", "Same"), step("Role", events.ActionCreate, 0, 1), step("Slow", events.ActionUpdate, 0, 4),
			step("Old", events.ActionDelete, 7, 8), {LogicalID: "Same", Action: events.ActionNone},
		},
	}
}

func TestText(t *testing.T) {
	assert.Equal(t, `Run Shop-deploy-1
Started 2026-03-02 09:30:00Z by deploy/Shop.yaml, version v1, from ci
Console: https://console.amazonaws.cn/states/home?region=cn-north-1#/v2/executions/details/arn:aws-cn:states:cn-north-1:123456789012:execution:updraft:Shop-deploy-1

  Role  T  sdk         +0s      1s  |====                            |  create
* Slow  T  sdk         +0s      4s  |################                |  update
* Api   T  sdk         +4s      2s  |                ########        |  create
* Old   T  sdk         +7s      1s  |                            ####|  delete

Critical path (*), 7s of 8s: Slow → Api → Old

Shop: deploy succeeded in 8s. 2 created, 1 updated, 1 deleted, 1 unchanged.
`, New(report()).Text())
}

func TestTextFromATemplateStaysText(t *testing.T) {
	const hostile = "\"><script>alert(1)</script>\x1b[2J\u202e"
	r := report()
	r.Resources[0].LogicalID, r.Resources[0].Type, r.Resources[0].PhysicalID, r.Resources[0].Reason = hostile, hostile, hostile, hostile
	r.Outputs, r.Upload.By, r.Errors = map[string]string{hostile: hostile}, hostile, []events.Problem{{Message: hostile}}
	r.Executions = []string{"arn:aws:states:x/" + hostile + ":1:execution:a:b"}
	var page strings.Builder
	require.NoError(t, New(r).WriteHTML(&page))
	assert.NotContains(t, page.String(), "<script")
	assert.NotContains(t, page.String(), "href")
	assert.Contains(t, page.String(), "&lt;script&gt;")
	assert.Contains(t, page.String(), `style="margin-left: 50.00%; width: 25.00%"`)
	assert.False(t, strings.ContainsAny(page.String()+New(r).Text(), "\x1b\u202e"))
}

func TestTheAxisHasRoundTicksAtAnyScale(t *testing.T) {
	for span, want := range map[time.Duration]string{
		3100 * time.Millisecond: "[0s 1s 2s]", 8 * time.Second: "[0s 2s 4s 6s]", 7 * time.Minute: "[0s 2m0s 4m0s 6m0s]", 20 * time.Hour: "[0s 4h0m0s 8h0m0s 12h0m0s 16h0m0s]",
	} {
		assert.Equal(t, want, fmt.Sprint((&Timeline{Span: span}).ticks()))
	}
}
