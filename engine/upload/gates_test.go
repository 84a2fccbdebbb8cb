package upload

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/events"
)

func TestTheGatesOfADeploymentFile(t *testing.T) {
	parse := func(keys string) (*Upload, []events.Problem) {
		return Parse(events.Key{Action: events.Deploy, Stack: "Shop", Ext: "yaml"}, []byte("template-file-path: templates/a.yaml\n"+keys), nil)
	}
	stored := events.Gates{Approval: events.ApproveAlways, RollbackAlarms: []string{"old"}, Monitor: "1m0s"}
	for keys, want := range map[string]events.Gates{
		"": stored,
		"approval: never\nrollback-alarms: []\nmonitor: 0":             {},
		"approval: security\nrollback-alarms: 5xx, api\nmonitor: 300s": {Approval: events.ApproveSecurity, RollbackAlarms: []string{"5xx, api"}, Monitor: "5m0s"},
	} {
		if read, problems := parse(keys); assert.Empty(t, problems, keys) {
			assert.Equal(t, want, read.Gates.Over(stored), keys)
		}
	}
	for keys, want := range map[string]string{
		"approval: true":            "never, security or always",
		"approval:":                 "never, security or always",
		"monitor: 5":                "such as 5m",
		"monitor: -1m":              "such as 5m",
		"monitor: 4h":               "3h",
		"rollback-alarms:":          "[] for none",
		"rollback-alarms: [{A: b}]": "[] for none",
		"rollback-alarms: ['']":     "no alarm's name",
		"rollback-alarms: ['arn:aws:sns:us-east-1:111122223333:topic']": "no alarm's name",
	} {
		if _, problems := parse(keys); assert.Len(t, problems, 1, keys) {
			assert.Contains(t, problems[0].Message, want, keys)
			assert.Equal(t, 2, problems[0].Line, keys)
		}
	}
}
