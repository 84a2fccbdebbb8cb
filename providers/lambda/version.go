package lambda

import (
	"cmp"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type versionProperties struct {
	FunctionName                 string `cfn:",required"`
	CodeSha256                   string `cfn:",computed"`
	Description                  string `cfn:",computed"`
	ProvisionedConcurrencyConfig *provisioned
	RuntimePolicy                *runtimeManagement
}

type versionCall = kit.Call[*lambda.Client, versionProperties]

const (
	// newestBefore notes the function's highest version before the create.
	newestBefore = "newestBefore"
	// inherited notes that the version was another record's.
	inherited = "inherited"
)

// version needs no token: PublishVersion returns the newest version again if the function has not changed. It has
// no Find, since nothing would tell our version from one that someone else published later.
func version() kit.Type[*lambda.Client, versionProperties] {
	return kit.Type[*lambda.Client, versionProperties]{
		Facts: kit.Facts{
			Creation: kit.Token, Errors: conflicts(), Poll: provisionedPoll(),
			ByDesign: map[string]string{"FunctionScalingConfig": "It is for functions on managed instances, which take the Cloud Control route."},
		},
		Prepare: noteNewestVersion,
		Describe: func(c *versionCall) {
			c.Attr("FunctionArn", c.ID)
			c.Attr("Version", refer(c.Operation, c.ID).qualifier)
		},
		Create: publishVersion,
		Read: func(c *versionCall) (*versionProperties, error) {
			live, err := getVersion(c)
			if err != nil {
				return nil, err
			}
			p := kit.To[*versionProperties](live)
			p.FunctionName = asDeclared(c.Operation, c.Props.FunctionName, refer(c.Operation, c.ID).arn)
			return p, nil
		},
		Delete: func(c *versionCall) error {
			// Without a version, this call would delete the function.
			if err := checkVersionID(c); err != nil {
				return err
			}
			c.Settled()
			return kit.Err(c.Client.DeleteFunction(c.Ctx, addressed[lambda.DeleteFunctionInput](c.Operation, c.Props)))
		},
		Status: versionStatus,
		Settings: []kit.Setting[*lambda.Client, versionProperties]{
			{On: []string{"RuntimePolicy"}, Put: putVersionRuntime, Read: readVersionRuntime},
			{Put: func(c *versionCall) error {
				if c.State[inherited] == "" || c.Declares(provisionedProperty) {
					return nil
				}
				return deleteProvisioned(c)
			}},
			provisionedSetting(func(p *versionProperties) **provisioned { return &p.ProvisionedConcurrencyConfig }),
		},
	}
}

// versionNumber is 0 for anything but a published version.
func versionNumber(qualifier string) int {
	number, _ := strconv.Atoi(qualifier)
	return number
}

func checkVersionID(c *versionCall) error {
	if versionNumber(refer(c.Operation, c.ID).qualifier) < 1 {
		return kit.Invalidf("its id must be a function's ARN that ends in a version number")
	}
	return nil
}

func noteNewestVersion(c *versionCall) error {
	if !c.Creating() {
		return nil
	}
	newest := 0
	pages := lambda.NewListVersionsByFunctionPaginator(c.Client, &lambda.ListVersionsByFunctionInput{FunctionName: &c.Props.FunctionName})
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.Ctx)
		if kit.IsNotFound(err) {
			break // The function is too new to be seen, or PublishVersion will say that it is missing.
		} else if err != nil {
			return err
		}
		for _, each := range page.Versions {
			newest = max(newest, versionNumber(aws.ToString(each.Version)))
		}
	}
	c.State[newestBefore] = strconv.Itoa(newest)
	return nil
}

// publishVersion refuses a version that was there before, as CloudFormation does, unless the stack is giving it up.
func publishVersion(c *versionCall) error {
	out, err := c.Client.PublishVersion(c.Ctx, kit.To[*lambda.PublishVersionInput](c.Props))
	if err != nil {
		return err
	}
	published := aws.ToString(out.Version)
	if versionNumber(published) < 1 {
		return kit.Errorf(providers.Unclear, "AWS's reply has no version number")
	}
	id := functionRef{refer(c.Operation, c.Props.FunctionName).arn, published}.String()
	if versionNumber(published) <= versionNumber(c.State[newestBefore]) {
		if description := aws.ToString(out.Description); !c.Held(id) || cmp.Or(c.Props.Description, description) != description {
			return kit.Errorf(providers.AlreadyExists, "the function has not changed since version %s: change it, or import that version", published)
		}
		c.State[inherited] = "true"
	}
	c.Created(id)
	if out.State == types.StateActive {
		c.Settled()
	}
	return nil
}

func getVersion(c *versionCall) (*types.FunctionConfiguration, error) {
	if err := checkVersionID(c); err != nil {
		return nil, err
	}
	out, err := c.Client.GetFunctionConfiguration(c.Ctx, addressed[lambda.GetFunctionConfigurationInput](c.Operation, c.Props))
	return kit.To[*types.FunctionConfiguration](out), err
}

// versionStatus is Busy while Lambda takes a snapshot or starts provisioned environments.
func versionStatus(c *versionCall) (kit.Status, error) {
	live, err := getVersion(c)
	switch {
	case err != nil:
		return 0, err
	case live.State == types.StatePending:
		return kit.Busy, nil
	case live.State == types.StateFailed:
		return 0, kit.Failf("%s: %s", live.StateReasonCode, aws.ToString(live.StateReason))
	}
	return provisionedStatus(c)
}

func putVersionRuntime(c *versionCall) error {
	return kit.Err(c.Client.PutRuntimeManagementConfig(c.Ctx, addressed[lambda.PutRuntimeManagementConfigInput](c.Operation, c.Props.RuntimePolicy)))
}

// readVersionRuntime asks only if the template declares it: otherwise the version has the function's.
func readVersionRuntime(c *versionCall, p *versionProperties) error {
	if !c.Declares("RuntimePolicy") {
		return nil
	}
	out, err := c.Client.GetRuntimeManagementConfig(c.Ctx, addressed[lambda.GetRuntimeManagementConfigInput](c.Operation, c.Props))
	p.RuntimePolicy = kit.To[*runtimeManagement](out)
	return err
}
