package apigateway

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"

	"updraft/providers/internal/kit"
)

type deploymentProperties struct {
	RestApiId   string `cfn:",required"`
	Description string
	StageName   string `cfn:",writeonly"`
}

type deploymentCall = kit.Call[client, deploymentProperties]

// displaced is the attribute that keeps which deployment the stage served before this one. A rollback deletes
// the new deployment while the stage still serves it, and must hand the stage back, not delete it.
const displaced = "DisplacedDeploymentId"

func deployment() kit.Type[client, deploymentProperties] {
	const reason = "a stage that is configured through its deployment is left to Cloud Control; AWS::ApiGateway::Stage is the fast way"
	return kit.Type[client, deploymentProperties]{
		Facts: kit.Facts{
			Creation: kit.Mints,
			ByDesign: map[string]string{"StageDescription": reason, "DeploymentCanarySettings": reason},
		},
		Prepare: func(c *deploymentCall) (err error) {
			if c.Props.StageName != "" && c.Changed("StageName") {
				c.State[displaced], err = servedBy(c, c.Props.StageName)
			}
			return err
		},
		Describe: func(c *deploymentCall) {
			c.Ref = c.Part(0)
			c.Attr("DeploymentId", c.Ref)
			if c.Creating() {
				c.Attr(displaced, c.State[displaced])
			}
		},
		Create: func(c *deploymentCall) error {
			out, err := c.Client.CreateDeployment(c.Ctx, kit.To[*apigateway.CreateDeploymentInput](c.Props))
			if err == nil {
				c.Created(kit.JoinID(aws.ToString(out.Id), c.Props.RestApiId))
			}
			return err
		},
		Read: func(c *deploymentCall) (*deploymentProperties, error) {
			out, err := c.Client.GetDeployment(c.Ctx, &apigateway.GetDeploymentInput{DeploymentId: part(c.Operation, 0), RestApiId: part(c.Operation, 1)})
			if err != nil {
				return nil, err
			}
			return &deploymentProperties{RestApiId: c.Part(1), Description: aws.ToString(out.Description)}, nil
		},
		Update: func(c *deploymentCall) error {
			var p patch
			p.replace("/description", c.Props.Description)
			return kit.Err(c.Client.UpdateDeployment(c.Ctx, &apigateway.UpdateDeploymentInput{
				DeploymentId: part(c.Operation, 0), RestApiId: part(c.Operation, 1), PatchOperations: p,
			}))
		},
		Settings: []kit.Setting[client, deploymentProperties]{{On: []string{"StageName"}, InCreate: true, Put: moveDeployment}},
		Delete: func(c *deploymentCall) error {
			if err := leaveStages(c, ""); err != nil {
				return err
			}
			return kit.Err(c.Client.DeleteDeployment(c.Ctx, &apigateway.DeleteDeploymentInput{DeploymentId: part(c.Operation, 0), RestApiId: part(c.Operation, 1)}))
		},
	}
}

// servedBy returns the deployment that a stage serves, or "" if there is no such stage.
func servedBy(c *deploymentCall, stage string) (string, error) {
	out, err := c.Client.GetStage(c.Ctx, &apigateway.GetStageInput{RestApiId: &c.Props.RestApiId, StageName: &stage})
	if err != nil {
		return "", kit.IgnoreMissing(out, err)
	}
	return aws.ToString(out.DeploymentId), nil
}

func pointStage(c *deploymentCall, stage, deploymentID string) error {
	var p patch
	p.replace("/deploymentId", deploymentID)
	return kit.Err(c.Client.UpdateStage(c.Ctx, &apigateway.UpdateStageInput{RestApiId: &c.Props.RestApiId, StageName: &stage, PatchOperations: p}))
}

func moveDeployment(c *deploymentCall) error {
	stage := c.Props.StageName
	if stage != "" {
		err := pointStage(c, stage, c.Part(0))
		if kit.IsNotFound(err) {
			_, err = c.Client.CreateStage(c.Ctx, &apigateway.CreateStageInput{RestApiId: &c.Props.RestApiId, StageName: &stage, DeploymentId: part(c.Operation, 0)})
		}
		if err != nil {
			return err
		}
	}
	if err := leaveStages(c, stage); err != nil {
		return err
	}
	if before := c.State[displaced]; before != c.Part(0) {
		c.Attr(displaced, before)
	}
	return nil
}

// leaveStages takes the deployment off the stages that it named, but for one. A stage that has moved on to
// another deployment is no longer this one's to delete.
func leaveStages(c *deploymentCall, staying string) error {
	for _, prior := range c.Priors {
		if prior.StageName == "" || prior.StageName == staying {
			continue
		}
		served, err := servedBy(c, prior.StageName)
		if err == nil && served == c.Part(0) {
			err = leaveStage(c, prior.StageName)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func leaveStage(c *deploymentCall, stage string) error {
	if before := c.Attribute(displaced); before != "" {
		_, err := c.Client.GetDeployment(c.Ctx, &apigateway.GetDeploymentInput{RestApiId: &c.Props.RestApiId, DeploymentId: &before})
		if err == nil {
			return pointStage(c, stage, before)
		}
		if !kit.IsNotFound(err) {
			return err
		}
	}
	return kit.IgnoreMissing(c.Client.DeleteStage(c.Ctx, &apigateway.DeleteStageInput{RestApiId: &c.Props.RestApiId, StageName: &stage}))
}
