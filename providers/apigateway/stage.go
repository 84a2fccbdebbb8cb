package apigateway

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type stageProperties struct {
	RestApiId            string `cfn:",required"`
	StageName            string `cfn:",required"`
	DeploymentId         string `cfn:",required"`
	Description          string
	DocumentationVersion string
	ClientCertificateId  string
	CacheClusterEnabled  *bool  `default:"false"`
	CacheClusterSize     string `cfn:",computed"`
	TracingEnabled       *bool  `default:"false"`
	Variables            map[string]string
	AccessLogSetting     *gateway.AccessLog `sdk:"AccessLogSettings"`
	CanarySetting        *canarySetting     `sdk:"CanarySettings"`
	MethodSettings       []methodSetting    `cfn:",unordered" sdk:"-"`
	Tags                 kit.Tags
}

type canarySetting struct {
	DeploymentId           string   `cfn:",computed"`
	PercentTraffic         *float64 `default:"0" range:"0 100"`
	UseStageCache          *bool    `default:"false"`
	StageVariableOverrides map[string]string
}

type stageCall = kit.Call[client, stageProperties]

func stage() kit.Type[client, stageProperties] {
	return kit.Type[client, stageProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Errors: gateway.Taken(), Poll: kit.Poll{Every: 10 * time.Second, Optional: true}},
		Validate: func(p *stageProperties) error {
			if len(p.methodSettings()) < len(p.MethodSettings) {
				return errors.New("MethodSettings has two entries for one ResourcePath and HttpMethod: merge them")
			}
			return nil
		},
		ID:       func(c *stageCall) string { return kit.JoinID(c.Props.RestApiId, c.Props.StageName) },
		Describe: func(c *stageCall) { c.Ref = c.Part(1) },
		Create: func(c *stageCall) error {
			c.Settled()
			return kit.Err(c.Client.CreateStage(c.Ctx, kit.To[*apigateway.CreateStageInput](c.Props)))
		},
		Read:   readStage,
		Update: updateStage,
		Settings: []kit.Setting[client, stageProperties]{{Wait: true, Put: func(c *stageCall) error {
			return sendStagePatch(c, laterStagePatch(c, &apigateway.GetStageOutput{}))
		}}},
		Delete: func(c *stageCall) error {
			c.Settled()
			return kit.Err(c.Client.DeleteStage(c.Ctx, &apigateway.DeleteStageInput{RestApiId: part(c.Operation, 0), StageName: part(c.Operation, 1)}))
		},
		Status: func(c *stageCall) (kit.Status, error) {
			out, err := getStage(c)
			if err == nil && strings.HasSuffix(string(out.CacheClusterStatus), "_IN_PROGRESS") {
				return kit.Usable, nil // It serves without its cache meanwhile.
			}
			return kit.Ready, err
		},
		Tagging: tagging[stageProperties](func(o *kit.Operation) string { return "/restapis/" + o.Part(0) + "/stages/" + o.Part(1) }),
	}
}

func getStage(c *stageCall) (*apigateway.GetStageOutput, error) {
	return c.Client.GetStage(c.Ctx, &apigateway.GetStageInput{RestApiId: part(c.Operation, 0), StageName: part(c.Operation, 1)})
}

func readStage(c *stageCall) (*stageProperties, error) {
	out, err := getStage(c)
	if err != nil {
		return nil, err
	}
	p := kit.To[*stageProperties](out)
	p.RestApiId, p.AccessLogSetting = c.Part(0), p.AccessLogSetting.AsDeclared(c.Props.AccessLogSetting)
	p.MethodSettings = readMethodSettings(c.Props, out.MethodSettings)
	if !out.CacheClusterEnabled && !aws.ToBool(c.Props.CacheClusterEnabled) {
		p.CacheClusterSize = c.Props.CacheClusterSize // There is no cache to have a size.
	}
	return p, nil
}

func updateStage(c *stageCall) error {
	live, err := getStage(c)
	if err != nil {
		return err
	}
	var p patch
	want := c.Props
	p.changed(c.Operation,
		scalar{"DeploymentId", "/deploymentId", want.DeploymentId},
		scalar{"Description", "/description", want.Description},
		scalar{"DocumentationVersion", "/documentationVersion", want.DocumentationVersion},
		scalar{"TracingEnabled", "/tracingEnabled", want.TracingEnabled},
		scalar{"CacheClusterEnabled", "/cacheClusterEnabled", want.CacheClusterEnabled},
	)
	if aws.ToBool(want.CacheClusterEnabled) && c.Changed("CacheClusterEnabled", "CacheClusterSize") {
		p.replace("/cacheClusterSize", cmp.Or(want.CacheClusterSize, "0.5"))
	}
	if c.Changed("Variables") {
		p.entries("/variables", live.Variables, want.Variables, dropped(c, func(p *stageProperties) map[string]string { return p.Variables }), types.OpReplace)
	}
	if c.Changed("CanarySetting") {
		p.canary(c, live.CanarySettings)
	}
	return sendStagePatch(c, append(p, laterStagePatch(c, live)...))
}

func (p *patch) canary(c *stageCall, live *types.CanarySettings) {
	if !c.Declares("CanarySetting") {
		if live != nil {
			p.remove("/canarySettings")
		}
		return
	}
	want := kit.WithDefaults(c.Props.CanarySetting)
	p.replace("/canarySettings/percentTraffic", kit.To[string](want.PercentTraffic))
	p.replace("/canarySettings/useStageCache", kit.To[string](want.UseStageCache))
	p.changed(c.Operation, scalar{"CanarySetting.DeploymentId", "/canarySettings/deploymentId", cmp.Or(want.DeploymentId, c.Props.DeploymentId)})
	gone := dropped(c, func(p *stageProperties) map[string]string {
		return kit.Or(p.CanarySetting, canarySetting{}).StageVariableOverrides
	})
	p.entries("/canarySettings/stageVariableOverrides", kit.Or(live, types.CanarySettings{}).StageVariableOverrides,
		want.StageVariableOverrides, gone, types.OpReplace)
}

// laterStagePatch writes what CreateStage does not take.
func laterStagePatch(c *stageCall, live *apigateway.GetStageOutput) patch {
	var p patch
	p.changed(c.Operation, scalar{"ClientCertificateId", "/clientCertificateId", c.Props.ClientCertificateId})
	switch log := c.Props.AccessLogSetting.ForAPI(); {
	case !c.Changed("AccessLogSetting"):
	case log != nil && *log != gateway.AccessLog{}:
		p.replace("/accessLogSettings/destinationArn", log.DestinationArn)
		p.replace("/accessLogSettings/format", log.Format)
	case live.AccessLogSettings != nil:
		p.remove("/accessLogSettings")
	}
	p.methodSettings(c, live.MethodSettings)
	return p
}

func sendStagePatch(c *stageCall, p patch) error {
	if !c.Changed("CacheClusterEnabled", "CacheClusterSize") {
		c.Settled()
	}
	if len(p) == 0 {
		return nil
	}
	return kit.Err(c.Client.UpdateStage(c.Ctx, &apigateway.UpdateStageInput{RestApiId: part(c.Operation, 0), StageName: part(c.Operation, 1), PatchOperations: p}))
}
