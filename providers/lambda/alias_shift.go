package lambda

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

const shiftPolicy = "UpdatePolicy.CodeDeployLambdaAliasUpdate"

// The notes in Call.State.
const (
	// fromVersion is the version that the alias had before the intent. It is set only if traffic is to shift.
	fromVersion  = "from"
	deploymentID = "deployment"
	// shifted is set once the deployment has succeeded.
	shifted = "shifted"
)

type shiftSettings struct {
	ApplicationName        string `cfn:",required"`
	DeploymentGroupName    string `cfn:",required"`
	BeforeAllowTrafficHook string
	AfterAllowTrafficHook  string
}

// shift moves an alias to another version by a CodeDeploy deployment. The deployment group holds the pace and the alarms.
type shift struct {
	*aliasCall
	shiftSettings
	codeDeploy *codedeploy.Client
}

// shiftOf returns nil if the alias has no policy.
func shiftOf(c *aliasCall) (*shift, error) {
	settings, err := kit.Policy[shiftSettings](c.Operation, shiftPolicy)
	if settings == nil {
		return nil, err
	}
	return &shift{c, *settings, codedeploy.NewFromConfig(c.Config())}, nil
}

// prepareShift takes the version to shift from out of the account, since CodeDeploy refuses any other.
func prepareShift(c *aliasCall) error {
	s, err := shiftOf(c)
	if s == nil || c.Creating() || c.Request.Restoring || !c.Changed("FunctionVersion") {
		return err
	}
	live, err := readAlias(c)
	if err == nil && live.FunctionVersion != c.Props.FunctionVersion {
		c.State[fromVersion] = live.FunctionVersion
	}
	return err
}

// shiftTraffic returns once the alias may be written. split says that it may have weights from an interrupted shift.
func shiftTraffic(c *aliasCall) (split bool, err error) {
	s, err := shiftOf(c)
	switch {
	case s == nil:
		return false, err
	case c.State[fromVersion] != "":
		return false, s.run()
	case c.Dirty():
		// Going back is at once and calls no hook: the alarms that ended the shift may still be on.
		return true, s.stopLeftovers()
	}
	return false, nil
}

func (s *shift) run() error {
	if s.State[shifted] != "" {
		return nil
	}
	deployment, err := s.find()
	switch {
	case err != nil:
		return err
	case deployment == nil:
		err = s.start()
	case deployment.Status == types.DeploymentStatusSucceeded:
		s.State[shifted] = "yes"
		return nil
	case ended(deployment):
		return cmp.Or(s.putBack(deployment), s.failure(deployment))
	}
	s.Stoppable()
	return cmp.Or(err, kit.ErrPending)
}

// stopShift leaves all traffic on one version: the old one, unless the deployment has already succeeded.
func stopShift(c *aliasCall) error {
	s, err := shiftOf(c)
	if s == nil || c.State[fromVersion] == "" {
		return err
	}
	deployment, err := s.find()
	switch {
	case deployment == nil || deployment.Status == types.DeploymentStatusSucceeded:
		return err
	case ended(deployment):
		return s.putBack(deployment)
	}
	return cmp.Or(s.stop(deployment), kit.ErrPending)
}

// mark starts the description of each deployment of this alias. The attempt's token follows it, since
// CreateDeployment takes neither a token nor tags.
func (s *shift) mark() string { return fmt.Sprintf("Updraft %.4x ", sha256.Sum256([]byte(s.ID))) }

// find returns this attempt's deployment, or nil if it has made none.
func (s *shift) find() (*types.DeploymentInfo, error) {
	if id := s.State[deploymentID]; id != "" {
		return s.get(&id)
	}
	const clockSkew = 5 * time.Minute
	since := &types.TimeRange{Start: aws.Time(s.Request.Started.Add(-clockSkew))}
	found, err := s.list(codedeploy.ListDeploymentsInput{CreateTimeRange: since}, s.mark()+s.Token)
	if len(found) == 0 {
		return nil, err
	}
	s.State[deploymentID] = aws.ToString(found[0].DeploymentId)
	return found[0], nil
}

func (s *shift) get(id *string) (*types.DeploymentInfo, error) {
	out, err := s.codeDeploy.GetDeployment(s.Ctx, &codedeploy.GetDeploymentInput{DeploymentId: id})
	if err != nil {
		return nil, kit.Reading(err)
	}
	return out.DeploymentInfo, nil
}

// list returns the group's deployments that pass a filter and whose description starts with a text.
func (s *shift) list(filter codedeploy.ListDeploymentsInput, prefix string) ([]*types.DeploymentInfo, error) {
	filter.ApplicationName, filter.DeploymentGroupName = &s.ApplicationName, &s.DeploymentGroupName
	var found []*types.DeploymentInfo
	for pages := codedeploy.NewListDeploymentsPaginator(s.codeDeploy, &filter); pages.HasMorePages(); {
		page, err := pages.NextPage(s.Ctx)
		if err != nil {
			return nil, kit.Reading(err)
		}
		for _, id := range page.Deployments {
			deployment, err := s.get(&id)
			if err != nil {
				return nil, err
			}
			if strings.HasPrefix(aws.ToString(deployment.Description), prefix) {
				found = append(found, deployment)
			}
		}
	}
	return found, nil
}

func (s *shift) start() error {
	out, err := s.codeDeploy.CreateDeployment(s.Once(), &codedeploy.CreateDeploymentInput{
		ApplicationName: &s.ApplicationName, DeploymentGroupName: &s.DeploymentGroupName, Description: aws.String(s.mark() + s.Token),
		Revision: &types.RevisionLocation{
			RevisionType: types.RevisionLocationTypeAppSpecContent, AppSpecContent: &types.AppSpecContent{Content: s.appSpec().Text()},
		},
		// Whatever the group says: CodeDeploy sees an alarm sooner than the next poll does.
		AutoRollbackConfiguration: &types.AutoRollbackConfiguration{Enabled: true, Events: []types.AutoRollbackEvent{
			types.AutoRollbackEventDeploymentFailure, types.AutoRollbackEventDeploymentStopOnAlarm, types.AutoRollbackEventDeploymentStopOnRequest,
		}},
	})
	switch {
	case kit.Code(err) == "DeploymentLimitExceededException":
		// A group runs one deployment at a time.
		return kit.Errorf(providers.Transient, "the deployment group %s is busy: %w", s.DeploymentGroupName, kit.Classify(err, nil).Err)
	case err != nil:
		return err
	}
	s.State[deploymentID] = aws.ToString(out.DeploymentId)
	return nil
}

func (s *shift) appSpec() kit.Document {
	type target struct {
		Type       string
		Properties struct{ Name, Alias, CurrentVersion, TargetVersion string }
	}
	var spec struct {
		Version   string `json:"version"`
		Resources []map[string]target
		Hooks     []map[string]string `json:",omitempty"`
	}
	alias, function := refer(s.Operation, s.ID), target{Type: "AWS::Lambda::Function"}
	function.Properties.Name, function.Properties.Alias = alias.name(), alias.qualifier
	function.Properties.CurrentVersion, function.Properties.TargetVersion = s.State[fromVersion], s.Props.FunctionVersion
	spec.Version, spec.Resources = "0.0", []map[string]target{{alias.name(): function}}
	if s.BeforeAllowTrafficHook != "" {
		spec.Hooks = append(spec.Hooks, map[string]string{"BeforeAllowTraffic": s.BeforeAllowTrafficHook})
	}
	if s.AfterAllowTrafficHook != "" {
		spec.Hooks = append(spec.Hooks, map[string]string{"AfterAllowTraffic": s.AfterAllowTrafficHook})
	}
	return kit.DocumentOf(spec)
}

func ended(deployment *types.DeploymentInfo) bool {
	return slices.Contains([]types.DeploymentStatus{types.DeploymentStatusSucceeded, types.DeploymentStatusFailed, types.DeploymentStatusStopped}, deployment.Status)
}

func (s *shift) stop(deployment *types.DeploymentInfo) error {
	_, err := s.codeDeploy.StopDeployment(s.Ctx, &codedeploy.StopDeploymentInput{DeploymentId: deployment.DeploymentId, AutoRollbackEnabled: aws.Bool(true)})
	if kit.Code(err) == "DeploymentAlreadyCompletedException" {
		return nil
	}
	return err
}

// stopLeftovers ends any deployment that an earlier attempt could not stop, which would go on to move the alias.
func (s *shift) stopLeftovers() error {
	running, err := s.list(codedeploy.ListDeploymentsInput{IncludeOnlyStatuses: []types.DeploymentStatus{
		types.DeploymentStatusCreated, types.DeploymentStatusQueued, types.DeploymentStatusInProgress,
	}}, s.mark())
	if len(running) == 0 {
		return kit.IgnoreMissing(running, err)
	}
	return cmp.Or(s.stop(running[0]), kit.ErrPending)
}

// putBack waits for CodeDeploy's own rollback, and then writes the alias: that rollback may have failed, or been
// declined by whoever stopped the deployment.
func (s *shift) putBack(deployment *types.DeploymentInfo) error {
	if info := deployment.RollbackInfo; info != nil && info.RollbackDeploymentId != nil {
		rollback, err := s.get(info.RollbackDeploymentId)
		if err != nil || !ended(rollback) {
			return cmp.Or(err, kit.ErrPending)
		}
	}
	alias := refer(s.Operation, s.ID)
	return kit.Err(s.Client.UpdateAlias(s.Ctx, &lambda.UpdateAliasInput{
		FunctionName: &alias.arn, Name: &alias.qualifier, FunctionVersion: aws.String(s.State[fromVersion]),
		RoutingConfig: new(kit.Or(s.Old.RoutingConfig, routing{})).request(),
	}))
}

func (s *shift) failure(deployment *types.DeploymentInfo) error {
	cause := "someone stopped it"
	if info := deployment.ErrorInformation; info != nil {
		cause = fmt.Sprintf("%s: %s", info.Code, strings.TrimSuffix(aws.ToString(info.Message), "."))
	}
	return kit.Failf("CodeDeploy's deployment %s to version %s did not succeed (%s). Traffic is back on version %s",
		aws.ToString(deployment.DeploymentId), s.Props.FunctionVersion, cause, s.State[fromVersion])
}
