package apigateway

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"updraft/providers/internal/kit"
)

// writeMethod makes the calls that follow PutMethod, or that make up an update. A mapping must name a
// parameter that exists, which decides the order. Each call is safe to repeat, and those that are done are
// counted, so that a throttled method goes on where it was.
func writeMethod(c *methodCall) error {
	calls := responseCalls(c)
	if !c.Creating() {
		calls = slices.Concat([]func() error{func() error { return patchMethod(c) }}, calls,
			[]func() error{func() error { return dropRequestParameters(c) }})
	}
	done, _ := strconv.Atoi(c.State["calls"])
	for index := done; index < len(calls); index++ {
		switch err := calls[index](); {
		case throttled(err) && index > done:
			c.State["calls"] = strconv.Itoa(index)
			return kit.ErrPending
		case err != nil:
			return err
		}
	}
	return nil
}

// responseCalls writes the integration and both kinds of response. PutIntegration replaces all of an
// integration, and a method response cannot be put twice, so it is deleted first.
func responseCalls(c *methodCall) []func() error {
	var calls []func() error
	each := func(codes []string, call func(c *methodCall, code string) error) {
		for _, code := range codes {
			calls = append(calls, func() error { return call(c, code) })
		}
	}
	changed, gone := kit.Diff(c, (*methodProperties).methodResponses)
	mappings := c.Props.integrationResponses()
	touched := func(code string) bool { return changed[code].StatusCode != "" || slices.Contains(gone, code) }
	rewritten := slices.DeleteFunc(kit.Keys(mappings), func(code string) bool { return !touched(code) })
	for _, prior := range c.Priors {
		each(slices.DeleteFunc(kit.Keys(prior.integrationResponses()), func(code string) bool {
			return mappings[code].StatusCode != "" && !slices.Contains(rewritten, code)
		}), deleteIntegrationResponse)
		each(slices.DeleteFunc(kit.Keys(prior.methodResponses()), func(code string) bool { return !touched(code) }), deleteMethodResponse)
	}
	if c.Changed("Integration") {
		calls, rewritten = append(calls, func() error { return putIntegration(c) }), kit.Keys(mappings)
	}
	each(kit.Keys(changed), putMethodResponse)
	each(rewritten, putIntegrationResponse)
	return calls
}

func putIntegration(c *methodCall) error {
	if c.Props.Integration == nil || c.Props.Integration.Type == "" {
		return kit.IgnoreMissing(c.Client.DeleteIntegration(c.Ctx, onMethod[apigateway.DeleteIntegrationInput](c, nil)))
	}
	return kit.Err(c.Client.PutIntegration(c.Ctx, onMethod[apigateway.PutIntegrationInput](c, c.Props.Integration)))
}

func putMethodResponse(c *methodCall, code string) error {
	in := onMethod[apigateway.PutMethodResponseInput](c, c.Props.methodResponses()[code])
	_, err := c.Client.PutMethodResponse(c.Ctx, in)
	if kit.Code(err) != "ConflictException" || !strings.Contains(err.Error(), "already exists") {
		return err
	}
	// It is from an earlier call of this operation, or was added by hand.
	if err := deleteMethodResponse(c, code); err != nil {
		return err
	}
	return kit.Err(c.Client.PutMethodResponse(c.Ctx, in))
}

func putIntegrationResponse(c *methodCall, code string) error {
	return kit.Err(c.Client.PutIntegrationResponse(c.Ctx, onMethod[apigateway.PutIntegrationResponseInput](c, c.Props.integrationResponses()[code])))
}

func deleteMethodResponse(c *methodCall, code string) error {
	return kit.IgnoreMissing(c.Client.DeleteMethodResponse(c.Ctx, onMethod[apigateway.DeleteMethodResponseInput](c, methodResponse{StatusCode: code})))
}

func deleteIntegrationResponse(c *methodCall, code string) error {
	return kit.IgnoreMissing(c.Client.DeleteIntegrationResponse(c.Ctx, onMethod[apigateway.DeleteIntegrationResponseInput](c, methodResponse{StatusCode: code})))
}

func (p *methodProperties) requestParameters() map[string]string {
	return kit.To[map[string]string](p.RequestParameters)
}

func patchMethod(c *methodCall) error {
	var p patch
	want := c.Props
	p.changed(c.Operation,
		scalar{"AuthorizationType", "/authorizationType", want.AuthorizationType},
		scalar{"AuthorizerId", "/authorizerId", want.AuthorizerId},
		scalar{"ApiKeyRequired", "/apiKeyRequired", want.ApiKeyRequired},
		scalar{"OperationName", "/operationName", want.OperationName},
		scalar{"RequestValidatorId", "/requestValidatorId", want.RequestValidatorId},
	)
	if c.Changed("AuthorizationScopes", "RequestModels", "RequestParameters") {
		live, err := readMethod(c)
		if err != nil {
			return err
		}
		add, remove := against(c, live.AuthorizationScopes, func(p *methodProperties) []string { return p.AuthorizationScopes })
		p.members("/authorizationScopes", add, remove)
		models := dropped(c, func(p *methodProperties) map[string]string { return p.RequestModels })
		p.entries("/requestModels", live.RequestModels, want.RequestModels, models, types.OpAdd)
		p.entries("/requestParameters", live.requestParameters(), want.requestParameters(), nil, types.OpAdd)
	}
	return sendMethodPatch(c, p)
}

// dropRequestParameters comes last, when the integration no longer maps them.
func dropRequestParameters(c *methodCall) error {
	names := dropped(c, (*methodProperties).requestParameters)
	if len(names) == 0 {
		return nil
	}
	live, err := readMethod(c)
	if err != nil {
		return err
	}
	var p patch
	p.entries("/requestParameters", live.requestParameters(), nil, names, types.OpAdd)
	return sendMethodPatch(c, p)
}

func sendMethodPatch(c *methodCall, p patch) error {
	if len(p) == 0 {
		return nil
	}
	in := onMethod[apigateway.UpdateMethodInput](c, nil)
	in.PatchOperations = p
	return kit.Err(c.Client.UpdateMethod(c.Ctx, in))
}
