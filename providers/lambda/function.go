package lambda

import (
	"cmp"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type functionProperties struct {
	FunctionName  string
	PackageType   string       `default:"Zip" oneof:"Zip Image"`
	Code          functionCode `cfn:",required,writeonly"`
	Architectures []string     `default:"[\"x86_64\"]" oneof:"x86_64 arm64"`
	functionConfiguration

	ReservedConcurrentExecutions *int32
	CodeSigningConfigArn         string
	RecursiveLoop                string `default:"Terminate" oneof:"Allow Terminate"`
	RuntimeManagementConfig      *runtimeManagement
	Tags                         kit.Tags
}

type runtimeManagement struct {
	UpdateRuntimeOn   string `cfn:",required" default:"Auto" oneof:"Auto FunctionUpdate Manual"`
	RuntimeVersionArn string
}

type functionCall = kit.Call[*lambda.Client, functionProperties]

func function() kit.Type[*lambda.Client, functionProperties] {
	const managedInstances = "Functions on managed instances have a life cycle of their own, with a published latest version."
	return kit.Type[*lambda.Client, functionProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses,
			Name:     &kit.Name{Property: "FunctionName", Max: 64},
			Poll:     kit.Poll{First: 300 * time.Millisecond, Every: 500 * time.Millisecond, Optional: true},
			ByDesign: map[string]string{
				"CapacityProviderConfig": managedInstances, "FunctionScalingConfig": managedInstances, "PublishToLatestPublished": managedInstances,
				"TenancyConfig": "Tenant isolation is fixed at creation, and rules out other settings in ways that Cloud Control checks.",
			},
		},
		Validate: validateFunction,
		Describe: func(c *functionCall) { c.Attr("Arn", functionARN(c)) },
		Create:   createFunction,
		Read:     readFunction,
		Delete: func(c *functionCall) error {
			c.Settled()
			return kit.Err(c.Client.DeleteFunction(c.Ctx, &lambda.DeleteFunctionInput{FunctionName: &c.ID}))
		},
		Status: func(c *functionCall) (kit.Status, error) {
			out, err := getFunction(c)
			if err != nil {
				return 0, err
			}
			return noteFunction(c, out.Configuration)
		},
		Settings: []kit.Setting[*lambda.Client, functionProperties]{
			{On: configurationPaths(), InCreate: true, Wait: true, Put: putFunctionConfiguration},
			// The signing configuration comes before the code that it is to check.
			{On: []string{"CodeSigningConfigArn"}, InCreate: true, Put: putCodeSigning, Read: readCodeSigning},
			{On: []string{"Code", "Architectures", "Runtime"}, InCreate: true, Wait: true, Put: putFunctionCode},
			{On: []string{"ReservedConcurrentExecutions"}, Put: putReservedConcurrency},
			{On: []string{"RecursiveLoop"}, Put: putRecursion, Read: readRecursion},
			{On: []string{"RuntimeManagementConfig"}, Put: putRuntimeManagement, Read: readRuntimeManagement},
		},
		Tagging: kit.Tagging[*lambda.Client, functionProperties]{
			Add: func(c *functionCall, tags map[string]string) error {
				return kit.Err(c.Client.TagResource(c.Ctx, &lambda.TagResourceInput{Resource: functionARN(c), Tags: tags}))
			},
			Remove: func(c *functionCall, keys []string) error {
				return kit.Err(c.Client.UntagResource(c.Ctx, &lambda.UntagResourceInput{Resource: functionARN(c), TagKeys: keys}))
			},
		},
	}
}

func functionARN(c *functionCall) *string { return new(c.ARN("lambda", "function:"+c.ID)) }

func validateFunction(p *functionProperties) error {
	image := p.PackageType == string(types.PackageTypeImage)
	switch {
	case image && p.Code.ImageURI == "":
		return errors.New("a function of PackageType Image needs Code.ImageUri")
	case !image && p.Code.ImageURI != "":
		return errors.New("a function with Code.ImageUri needs PackageType: Image")
	case !image && (p.Runtime == "" || p.Handler == ""):
		return errors.New("a function needs Runtime and Handler unless PackageType is Image")
	}
	return p.Code.validate(p.Runtime)
}

func createFunction(c *functionCall) error {
	input := kit.To[*lambda.CreateFunctionInput](c.Props)
	var err error
	if input.Code.ZipFile, err = c.Props.Code.archive(c.Props.Runtime); err != nil {
		return err
	}
	if len(input.Architectures) == 0 {
		input.Architectures = nil
	}
	out, err := c.Client.CreateFunction(c.Ctx, input)
	if err == nil {
		c.Digest(codeDigest, out.CodeSha256)
		settleFunction(c, out)
	}
	return err
}

// settleFunction skips the wait if a reply, which has a configuration's fields, shows the function ready.
func settleFunction[Reply any](c *functionCall, reply *Reply) {
	if status, _ := noteFunction(c, kit.To[*types.FunctionConfiguration](reply)); status == kit.Ready {
		c.Settled()
	}
}

func getFunction(c *functionCall) (*lambda.GetFunctionOutput, error) {
	out, err := c.Client.GetFunction(c.Ctx, &lambda.GetFunctionInput{FunctionName: &c.ID})
	if err == nil && out.Configuration == nil {
		err = kit.NotFound()
	}
	return out, err
}

// noteFunction sets the attributes and returns the status.
func noteFunction(c *functionCall, live *types.FunctionConfiguration) (kit.Status, error) {
	snapStart := kit.Or(live.SnapStart, types.SnapStartResponse{})
	snapStart.ApplyOn = cmp.Or(snapStart.ApplyOn, types.SnapStartApplyOnNone)
	snapStart.OptimizationStatus = cmp.Or(snapStart.OptimizationStatus, types.SnapStartOptimizationStatusOff)
	c.Attr("SnapStartResponse", snapStart)
	c.Attr("SnapStartResponse.ApplyOn", snapStart.ApplyOn)
	c.Attr("SnapStartResponse.OptimizationStatus", snapStart.OptimizationStatus)
	switch {
	case live.State == types.StateDeleting:
		return kit.Deleting, nil
	case live.State == types.StatePending, live.LastUpdateStatus == types.LastUpdateStatusInProgress:
		return kit.Busy, nil
	case live.State == types.StateFailed:
		return 0, kit.Failf("%s: %s", live.StateReasonCode, aws.ToString(live.StateReason))
	case live.LastUpdateStatus == types.LastUpdateStatusFailed:
		return 0, kit.Failf("%s: %s", live.LastUpdateStatusReasonCode, aws.ToString(live.LastUpdateStatusReason))
	}
	return kit.Ready, nil
}

func readFunction(c *functionCall) (*functionProperties, error) {
	out, err := getFunction(c)
	if err != nil {
		return nil, err
	}
	if refusal := out.TagsError; refusal != nil {
		return nil, kit.Errorf(providers.Denied, "lambda:ListTags was denied: %s", aws.ToString(refusal.Message))
	}
	_, _ = noteFunction(c, out.Configuration) // A function that failed can still be read.
	// To an update, the code that is there is not the code that was written.
	if c.Request.Op != providers.Update {
		c.Digest(codeDigest, out.Configuration.CodeSha256)
	}
	p := kit.To[*functionProperties](out.Configuration)
	p.Tags = kit.To[kit.Tags](out.Tags)
	kit.Mirror(p, out.Concurrency)
	completeConfiguration(c, &p.functionConfiguration, out.Configuration)
	return p, nil
}

func putReservedConcurrency(c *functionCall) error {
	if c.Props.ReservedConcurrentExecutions == nil {
		return kit.Err(c.Client.DeleteFunctionConcurrency(c.Ctx, &lambda.DeleteFunctionConcurrencyInput{FunctionName: &c.ID}))
	}
	return kit.Err(c.Client.PutFunctionConcurrency(c.Ctx, kit.To[*lambda.PutFunctionConcurrencyInput](c.Props)))
}

func putCodeSigning(c *functionCall) error {
	if c.Props.CodeSigningConfigArn == "" {
		return kit.Err(c.Client.DeleteFunctionCodeSigningConfig(c.Ctx, &lambda.DeleteFunctionCodeSigningConfigInput{FunctionName: &c.ID}))
	}
	return kit.Err(c.Client.PutFunctionCodeSigningConfig(c.Ctx, kit.To[*lambda.PutFunctionCodeSigningConfigInput](c.Props)))
}

// readCodeSigning asks only if the template declares it: images, and some regions, have no code signing.
func readCodeSigning(c *functionCall, p *functionProperties) error {
	if !c.Declares("CodeSigningConfigArn") {
		return nil
	}
	out, err := c.Client.GetFunctionCodeSigningConfig(c.Ctx, &lambda.GetFunctionCodeSigningConfigInput{FunctionName: &c.ID})
	if err == nil {
		p.CodeSigningConfigArn = aws.ToString(out.CodeSigningConfigArn)
	}
	return err
}

func putRecursion(c *functionCall) error {
	return kit.Err(c.Client.PutFunctionRecursionConfig(c.Ctx, kit.To[*lambda.PutFunctionRecursionConfigInput](c.Props)))
}

func readRecursion(c *functionCall, p *functionProperties) error {
	out, err := c.Client.GetFunctionRecursionConfig(c.Ctx, &lambda.GetFunctionRecursionConfigInput{FunctionName: &c.ID})
	kit.Mirror(p, out)
	return err
}

func putRuntimeManagement(c *functionCall) error {
	input := &lambda.PutRuntimeManagementConfigInput{FunctionName: &c.ID}
	kit.Mirror(input, c.Props.RuntimeManagementConfig)
	return kit.Err(c.Client.PutRuntimeManagementConfig(c.Ctx, input))
}

func readRuntimeManagement(c *functionCall, p *functionProperties) error {
	if p.PackageType == string(types.PackageTypeImage) {
		return nil
	}
	out, err := c.Client.GetRuntimeManagementConfig(c.Ctx, &lambda.GetRuntimeManagementConfigInput{FunctionName: &c.ID})
	p.RuntimeManagementConfig = kit.To[*runtimeManagement](out)
	return err
}
