package e2e

import (
	"cmp"
	"os"
	"path"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox"
)

// TestInAHarshAccount runs other tests again, on virtual time, under the model that UPDRAFT_TEST_MODEL names.
func TestInAHarshAccount(t *testing.T) {
	t.Parallel()
	_, err := sandbox.NewVirtual()
	require.NoError(t, err)
	for _, test := range fitForVirtualTime() {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		t.Run(strings.TrimPrefix(path.Ext(name), ".Test"), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				// Every bubble begins at one instant, and names follow from the time. The embedded account is shared.
				time.Sleep(time.Duration(sites.Add(1)) * 24 * time.Hour)
				test(t)
			})
		})
	}
}

// harshModel is "" for a test that does not run in a harsh account.
func harshModel(t *testing.T) sandbox.Model {
	if !strings.HasPrefix(t.Name(), "TestInAHarshAccount/") {
		return ""
	}
	return cmp.Or(sandbox.Model(os.Getenv("UPDRAFT_TEST_MODEL")), sandbox.Typical)
}

// parallel is t.Parallel for a test that also runs on virtual time, where that may not be called.
func parallel(t *testing.T) {
	if harshModel(t) == "" {
		t.Parallel()
	}
}

// fitForVirtualTime lists tests that have no subtest, start no process, and do not take a deleted queue or table
// to be gone at once.
func fitForVirtualTime() []func(*testing.T) {
	return []func(*testing.T){
		TestWhatLifecycleRulesExpireIsNotNeededAgain,
		TestAssemblyGoesInOrderAndIsDestroyedInReverse,
		TestAssemblyDiffCarriesValuesThatAreNotKnownYet,
		TestAssemblyStartsNoDependentOfAFailedStack,
		TestAssemblyMayBeNamedLikeOneOfItsStacks,
		TestAssemblyAssets,
		TestAssemblyNeedsItsBootstrapStackAndImages,
		TestAssemblyIsCancelledByItsName,
		TestAssemblyThatDiesStartsNoMoreAndIsReported,
		TestAssemblyStartsAStackWhoseStarterDied,
		TestAssemblyIsSupersededOnlyForTheSameStacks,
		TestScheduledDriftIsReportedAnnouncedOnceAndReverted,
		TestDriftIsNotAnnouncedAgainForAListInAnotherOrder,
		TestAChangedDefaultIsDriftOnTheSDKRouteAlone,
		TestAFailedReadIsUnknown,
		TestNoFalseAlarmsFromSpellingOrderOrWhatAWSAdds,
		TestWhatASiblingSetsIsNoDriftAndSurvivesARevert,
		TestTheExampleIsInSyncOnceDeployed,
		TestSecretsRaiseNoAlarmAndAreNeverShown,
		TestADeployDuringADriftRunCausesNoFalseAlarm,
		TestADriftRunWaitsForADeploy,
		TestDriftReadsUnderTheReadOnlyRoleAndADeployReadsNothingBack,
		TestExportInUseCannotChangeOrGo,
		TestExportNamesAreUnique,
		TestExportOfAnAttributeThatAnUpdateChanges,
		TestExportThatProvesToChangeRollsBack,
		TestImportFallsBackToCloudFormation,
		TestGetStackOutputIsAWeakReference,
		TestFromStackIsRefusedUntilNothingCanBeLost,
		TestFromStackTakesParametersTagsExportsAndIDsThatAreNotOurs,
		TestDroppingAStatefulResourceNeedsAllowDelete,
		TestTheWrongFileUnderTheRightKeyIsRefused,
		TestADeploymentFileAssertsWhereItBelongs,
		TestProtectHoldsUntilADeployLiftsIt,
		TestANewStackMayNotTakeANameThatIsProbablyMeantForAnother,
		TestDestroyLooksFirstForWhatWouldStopIt,
		TestDestroyingAStackThatNeverExistedIsAnError,
		TestALiteralNoEchoValueIsWarnedAbout,
		TestExpectPlanDeploysOnlyWhatWasReviewed,
		TestTheConsoleTellsWhatARunDid,
		TestAFailureNamesItsResourceInTheConsoleAndOnTheTopic,
		TestEmittedEventsAreLikeTheSamples,
		TestLogsAreStructuredAndCarryTheMetrics,
		TestStackTagsReachEveryTaggableResource,
		TestStackTagsNeverReplaceAResource,
		TestParameterLeftOutKeepsItsValue,
		TestParameterNeverGivenFollowsItsDefault,
		TestPlainSSMValuesAreReadAtEveryDeploy,
		TestSSMReferenceToAParameterOfTheSameStack,
		TestSecretReferencesAreResolvedForTheProviderAlone,
		TestLanguageThatReadsTheAccount,
		TestAllOfATemplatesErrorsComeAtOnce,
		TestConditionThatTurnsFalseDeletesItsResource,
		TestFilesAsPeopleSaveThemChangeNothing,
		TestImportOnBothRoutesByIDAndByName,
		TestImportWarnsOfADifferenceThatWouldReplace,
		TestImportRefusesWhatAnotherStackHolds,
		TestImportCannotChangeAnExportInUse,
		TestANameThatTheStackRetainedTellsHowToImportIt,
		TestForgetLeavesTheResourcesAndListsThemForCloudFormation,
		TestMovedRenamesAndTouchesNothing,
		TestARenameWithoutMovedNeverWipesABucketsPolicy,
		TestNestedStacksKeepTheOrderOfDependsOn,
		TestNestedResourcesRunBesideTheParents,
		TestNestedStackIsRefusedForItsOwnErrors,
		TestDeletesRunInReverseOrder,
		TestDeletionPolicyChangesWithNoCall,
		TestSnapshotAsUpdateReplacePolicy,
		TestSignalsAreRefusedAndUpdatePolicyWarnedOf,
		TestPortableShop,
		TestPortableReplacementAndRollback,
		TestPortableExportsAndNestedStacks,
		TestPortableDriftAndRevert,
		TestPortableSecretIsSealedAndStillUsed,
		TestPortableCustomResource,
		TestABadKeyIsRefusedWithItsCauseAndTouchesNothing,
		TestABadTemplateIsRefusedWithCauseAndLineAndTouchesNothing,
		TestANameIsKeptOnlyWithinItsScope,
		TestReplacementCreatesRepointsThenDeletes,
		TestReplacementOfAGeneratedNameGetsAnother,
		TestReplacementDeletesFirstWhereTheSchemaSaysSo,
		TestReplacementThatKeepsAFixedNameIsRefused,
		TestReplacementOfAStatefulResourceNeedsConsent,
		TestReplacementThroughAReadValueIsGuardedToo,
		TestReplacementForAChangedType,
		TestGoingBackToAReplacedResourceIsGuarded,
		TestReplacedResourceThatCannotBeDeletedStaysInState,
		TestRevertMakesADeletedResourceAgainAndItsReadersFollow,
		TestRevertAndAcceptTakeTheLock,
		TestOnlyNarrowsARevertAndAnAccept,
		TestRevertOnCloudControlPatchesWhatTheAccountHas,
		TestIgnoredPathsAreNeitherReportedNorRevertedNorAccepted,
		TestAFailedRevertDoesNotAcceptTheDrift,
		TestRollbackUndoesExactlyWhatWasDone,
		TestRollbackOfAnUpdateThatFailsBetweenCalls,
		TestRollbackReachesIntoNestedStacks,
		TestRollbackOfAFirstDeployLeavesNoStuckStack,
		TestRollbackLater,
		TestRollbackLaterOfAFirstDeploy,
		TestPartialDeployGoesForward,
		TestFailedDeleteIsNoReasonToReplace,
		TestFailedDestroyIsNotStuck,
		TestR7AScheduleNeverGoesToCloudControl,
		TestR9AScheduleLeavesCloudControlInPlaceEvenUnchangedOrPinned,
		TestR10AListenerGoesToCloudControlAndBackInPlace,
		TestO1PreferSDKRouteGivenThenLeftOff,
		TestO1LeavesOutOnlyTheUnhandledPartAndWarnsMoreStronglyOfAPolicy,
		TestO2AnEntryWithNoEffectIsWarnedOfAndItsPropertySent,
		TestO3AReplacementThatTheTemplateAsksForNeedsNoConsent,
		TestO5APinDeclinesTheReturnSilentlyForOneDeploy,
		TestO5APinDoesNothingToANewAnSDKOrAReplacedResource,
		TestO5APinThatNamesNothingInReachIsRefused,
		TestO5APinInOnlySomeStacksOfAnAppIsReportedOnce,
		TestO6ARecreateMovesOneResourceEachWayAndItsReadersFollow,
		TestO6AChildThatDiesWithTheResourceIsMadeAgain,
		TestO6ARecreateHonoursUpdateReplacePolicyRetain,
		TestO7ARecreateThatCannotDoWhatItIsAskedForIsRefused,
		TestO8AnUnsupportedTypeIsTriedOnDeployAndDestroy,
		TestO9AMoveThatCloudControlCannotMakeInPlaceNeedsReplace,
		TestR0TheEnginesOwnTypesNeverGoToCloudControl,
		TestR1ATypeWithNoProviderGoesToCloudControlWithEveryWritableProperty,
		TestR1ATypeThatTheTableLacksIsTriedWithAWarning,
		TestR2EveryNonProvisionableTypeIsRefusedWithItsOption,
		TestR3AResourceWhoseKeysAreAllHandledTakesTheSDK,
		TestR4ADropRoutesWithALineThatNamesTheKeysAndTheOverride,
		TestR4ANestedDropRoutesToo,
		TestR4APropertyNewerThanTheTableReachesAWS,
		TestR5ThePatchStartsFromWhatTheSDKProviderReallySent,
		TestR5ARollbackTakesBackTheMoveAndItsProperty,
		TestR6AnUnchangedUnrecognizedKeyStaysOnTheSDKUntilItChanges,
		TestR6ARecordedSecretReferenceCountsAsEqual,
		TestR7WithNoCloudControlRouteAnUnrecognizedKeyStaysWithAWarning,
		TestR8ACloudControlResourceStaysThereForDeployDriftAndDestroy,
		TestR10ATopicGoesToCloudControlAndBackInPlace,
		TestR11AReplacementIsRoutedAsNew,
		TestR11AReplacementStillHoldsAnUnchangedUnrecognizedKey,
		TestR12AMoveThatFailsHalfWayIsUndoneByCloudControl,
		TestR13AReturnIsNotAnnouncedForAnUnresolvedValue,
		TestR13TheRecreateCheckCountsAnUnresolvedValueAsChanged,
		TestPortableEverydayTypesStayInSync,
	}
}
