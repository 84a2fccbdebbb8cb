package apigatewayv2

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"

	"updraft/providers/internal/gateway"
	"updraft/providers/internal/kit"
)

type stageProperties struct {
	ApiId                string `cfn:",required"`
	StageName            string `cfn:",required"`
	AutoDeploy           *bool  `default:"false"`
	DeploymentId         string `cfn:",computed"`
	Description          string
	ClientCertificateId  *string            `default:""`
	AccessLogSettings    *gateway.AccessLog `sdk:"-"`
	DefaultRouteSettings *routeSettings
	RouteSettings        map[string]routeSettings
	StageVariables       map[string]string
	Tags                 kit.TagMap
}

// routeSettings has no default for the throttles: absent, they are the account's, and 0 refuses every request.
type routeSettings struct {
	LoggingLevel           string `default:"OFF" oneof:"ERROR INFO OFF"`
	DataTraceEnabled       *bool  `default:"false"`
	DetailedMetricsEnabled *bool  `default:"false"`
	ThrottlingBurstLimit   *int32
	ThrottlingRateLimit    *float64
}

type stageCall = kit.Call[client, stageProperties]

func stage() kit.Type[client, stageProperties] {
	return kit.Type[client, stageProperties]{
		Facts:    kit.Facts{Creation: kit.Refuses, Errors: gateway.Taken()},
		ID:       func(c *stageCall) string { return kit.JoinID(c.Props.ApiId, c.Props.StageName) },
		Describe: func(c *stageCall) { c.Ref = c.Part(1) },
		Create: func(c *stageCall) error {
			in := kit.To[*apigatewayv2.CreateStageInput](c.Props)
			in.AccessLogSettings = kit.To[*types.AccessLogSettings](c.Props.AccessLogSettings.ForAPI())
			return kit.Err(c.Client.CreateStage(c.Ctx, in))
		},
		Read:   readStage,
		Update: updateStage,
		Delete: func(c *stageCall) error {
			return kit.Err(c.Client.DeleteStage(c.Ctx, &apigatewayv2.DeleteStageInput{ApiId: part(c.Operation, 0), StageName: part(c.Operation, 1)}))
		},
		Tagging: tagging[stageProperties](func(o *kit.Operation) string { return "/apis/" + o.Part(0) + "/stages/" + o.Part(1) }),
	}
}

func readStage(c *stageCall) (*stageProperties, error) {
	out, err := c.Client.GetStage(c.Ctx, &apigatewayv2.GetStageInput{ApiId: part(c.Operation, 0), StageName: part(c.Operation, 1)})
	if err != nil {
		return nil, err
	}
	p := kit.To[*stageProperties](out)
	p.ApiId = c.Part(0)
	p.AccessLogSettings = kit.To[*gateway.AccessLog](out.AccessLogSettings).AsDeclared(c.Props.AccessLogSettings)
	if aws.ToBool(p.AutoDeploy) {
		p.DeploymentId = c.Props.DeploymentId // It moves with every change to the API.
	}
	for key, live := range p.RouteSettings {
		// The kit does not look for defaults inside a map.
		if want, ok := c.Props.RouteSettings[key]; ok && kit.DocumentOf(kit.WithDefaults(&want)) == kit.DocumentOf(kit.WithDefaults(&live)) {
			p.RouteSettings[key] = want
		}
	}
	return p, nil
}

func updateStage(c *stageCall) error {
	warnOfKept(c.Operation, "Description", "DefaultRouteSettings.ThrottlingBurstLimit", "DefaultRouteSettings.ThrottlingRateLimit")
	apiID, name := part(c.Operation, 0), part(c.Operation, 1)
	if removed(c.Operation, "AccessLogSettings") {
		err := kit.IgnoreMissing(c.Client.DeleteAccessLogSettings(c.Ctx, &apigatewayv2.DeleteAccessLogSettingsInput{ApiId: apiID, StageName: name}))
		if err != nil {
			return err
		}
	}
	for _, key := range shrunkRouteSettings(c) {
		err := kit.IgnoreMissing(c.Client.DeleteRouteSettings(c.Ctx, &apigatewayv2.DeleteRouteSettingsInput{ApiId: apiID, StageName: name, RouteKey: &key}))
		if err != nil {
			return err
		}
	}
	in := kit.To[*apigatewayv2.UpdateStageInput](c.Props)
	in.AccessLogSettings = kit.To[*types.AccessLogSettings](c.Props.AccessLogSettings.ForAPI())
	in.StageVariables = merged(c, func(p *stageProperties) map[string]string { return p.StageVariables })
	if aws.ToBool(c.Props.AutoDeploy) && c.Props.DeploymentId == c.Old.DeploymentId {
		in.DeploymentId = nil // It would take the stage back to an old deployment.
	}
	return kit.Err(c.Client.UpdateStage(c.Ctx, in))
}

// shrunkRouteSettings lists the routes whose settings lost a field. Only deleting them unsets it.
func shrunkRouteSettings(c *stageCall) []string {
	var keys []string
	for _, prior := range c.Priors {
		for key, old := range prior.RouteSettings {
			want, kept := c.Props.RouteSettings[key]
			fields := kit.Strings(&want)
			if !kept || slices.ContainsFunc(kit.Keys(kit.Strings(&old)), func(name string) bool { return fields[name] == "" }) {
				keys = append(keys, key)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}
