package ecs

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/refusal"
)

type taskProperties struct {
	Family                        string
	ContainerDefinitions          []container `cfn:",required" by:"Name"`
	CPU                           string      `cfn:"Cpu"`
	Memory                        string
	NetworkMode, PidMode, IpcMode string
	TaskRoleArn, ExecutionRoleArn string
	RequiresCompatibilities       []string `cfn:",unordered"`
	PlacementConstraints          []placementConstraint
	RuntimePlatform               *runtimePlatform
	EphemeralStorage              *struct{ SizeInGiB *int32 }
	Volumes                       []volume `by:"Name"`
	ProxyConfiguration            *struct {
		ContainerName                string `cfn:",required"`
		Type                         string
		ProxyConfigurationProperties []variable `by:"Name" sdk:"Properties"`
	}
	Tags kit.Tags
}

type runtimePlatform struct {
	CPUArchitecture       string `cfn:"CpuArchitecture"`
	OperatingSystemFamily string
}

type volume struct {
	Name                   string
	Host                   *struct{ SourcePath string }
	EFSVolumeConfiguration *struct {
		FilesystemID          string `cfn:"FilesystemId,required"`
		RootDirectory         string `default:"/"`
		TransitEncryption     string `default:"DISABLED"`
		TransitEncryptionPort *int32
		AuthorizationConfig   *struct {
			AccessPointID string `cfn:"AccessPointId"`
			IAM           string `default:"DISABLED"`
		}
	}
}

type taskCall = kit.Call[*ecs.Client, taskProperties]

// clockSkew is how much earlier than its intent ECS may date a revision.
const clockSkew = 15 * time.Minute

// taskDefinition is one revision. Any change but that of a tag makes the next one.
func taskDefinition() kit.Type[*ecs.Client, taskProperties] {
	return kit.Type[*ecs.Client, taskProperties]{
		Facts: kit.Facts{
			Creation: kit.Mints,
			Name:     &kit.Name{Property: "Family", Max: 255, Shared: true, FromID: familyIn},
		},
		Find:     findRevision,
		Describe: func(c *taskCall) { c.Attr("TaskDefinitionArn", c.ID) },
		Create: func(c *taskCall) error {
			out, err := c.Client.RegisterTaskDefinition(c.Ctx, kit.To[*ecs.RegisterTaskDefinitionInput](c.Props))
			if err == nil && out.TaskDefinition != nil {
				c.Created(aws.ToString(out.TaskDefinition.TaskDefinitionArn))
			}
			return refusal.Passing(err, "too many concurrent attempts") // Another revision of the family is being made.
		},
		Read: readRevision,
		// As in CloudFormation, the revision is only deregistered: tasks that run from it go on.
		Delete: func(c *taskCall) error {
			_, err := c.Client.DeregisterTaskDefinition(c.Ctx, &ecs.DeregisterTaskDefinitionInput{TaskDefinition: &c.ID})
			// ECS has no code of its own for a revision that is gone.
			if kit.Code(err) == "ClientException" && kit.IsNotFound(kit.Err(readRevision(c))) {
				return nil
			}
			return err
		},
		Tagging: tagging[taskProperties](arnInID),
	}
}

// familyIn returns the family of an ARN or of <family>:<revision>.
func familyIn(id string) string {
	family, _, _ := strings.Cut(kit.After("/")(id), ":")
	return family
}

func describeRevision(c *taskCall, arn string) (*ecs.DescribeTaskDefinitionOutput, error) {
	out, err := c.Client.DescribeTaskDefinition(c.Ctx, &ecs.DescribeTaskDefinitionInput{
		TaskDefinition: &arn, Include: []types.TaskDefinitionField{types.TaskDefinitionFieldTags},
	})
	if err == nil && (out.TaskDefinition == nil || out.TaskDefinition.Status != types.TaskDefinitionStatusActive) {
		return nil, kit.NotFound()
	}
	return out, err
}

// findRevision looks for our tag, from the family's newest revision back to the first that is older than the create.
func findRevision(c *taskCall) (string, error) {
	input := &ecs.ListTaskDefinitionsInput{FamilyPrefix: &c.Name, Status: types.TaskDefinitionStatusActive, Sort: types.SortOrderDesc}
	for pages := ecs.NewListTaskDefinitionsPaginator(c.Client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(c.Ctx)
		if err != nil {
			return "", err
		}
		for _, arn := range page.TaskDefinitionArns {
			if familyIn(arn) != c.Name {
				continue
			}
			switch out, err := describeRevision(c, arn); {
			case kit.IsNotFound(err):
			case err != nil:
				return "", err
			case kit.To[map[string]string](out.Tags)[providers.OwnerTag] == c.Owner:
				return arn, nil
			case kit.Or(out.TaskDefinition.RegisteredAt, c.Request.Started).Before(c.Request.Started.Add(-clockSkew)):
				return "", nil
			}
		}
	}
	return "", nil
}

func readRevision(c *taskCall) (*taskProperties, error) {
	out, err := describeRevision(c, c.ID)
	if err != nil {
		return nil, err
	}
	c.ID = aws.ToString(out.TaskDefinition.TaskDefinitionArn) // An import may name it as <family>:<revision>.
	p := kit.To[*taskProperties](out.TaskDefinition)
	p.Tags = kit.To[kit.Tags](out.Tags)
	p.CPU, p.Memory = sizeAsDeclared(c.Props.CPU, p.CPU, "vcpu"), sizeAsDeclared(c.Props.Memory, p.Memory, "gb")
	p.TaskRoleArn, p.ExecutionRoleArn = asDeclared(c.Props.TaskRoleArn, p.TaskRoleArn), asDeclared(c.Props.ExecutionRoleArn, p.ExecutionRoleArn)
	return p, nil
}

// sizeAsDeclared returns declared if ECS stores it as live: "1 vCPU" and "1GB" both become 1024.
func sizeAsDeclared(declared, live, unit string) string {
	number, found := strings.CutSuffix(strings.ToLower(strings.TrimSpace(declared)), unit)
	size, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if found && err == nil && strconv.Itoa(int(math.Round(size*1024))) == live {
		return declared
	}
	return live
}

// asDeclared returns declared if it is the short name of this ARN.
func asDeclared(declared, arn string) string {
	if declared != "" && strings.HasSuffix(arn, "/"+declared) {
		return declared
	}
	return arn
}
