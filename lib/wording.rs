//! The sentences that the library needs, and does not write itself.
//!
//! The journal keeps some things in words, since `--json` prints them and hooks read them: why a
//! job ended, for example. The library says what there is to say, with the types of this module,
//! and `src/view/wording/` says it.

use std::path::PathBuf;
use std::time::Duration;

use crate::exec::hook;
use crate::policy::breaker::{Lift, Tally};
use crate::policy::budget::{Remainder, Spent};
use crate::policy::check::{Check, CheckSummary};
use crate::policy::conclusion::{Conclusion, Halt};
use crate::policy::event::{Cut, JobEnd, Rejection};
use crate::policy::forge::record::Record;
use crate::policy::gate::Refusal;
use crate::policy::job::JobState;
use crate::policy::outcome::{Ending, Outcome, Reason};
use crate::policy::plan::Plan;
use crate::policy::proof::{Findings, ItemProof, Summary};
use crate::policy::questions::{OpenQuestion, Questions};
use crate::policy::results::BadReport;
use crate::policy::rules::Rules;
use crate::policy::scheduler::RunConclusion;
use crate::policy::shell::Forbidden;
use crate::policy::shell::approval::{self, Obstacle};
use crate::policy::state::State;
use crate::policy::steering::Message;
use crate::policy::suspects::{Finding, Suspect};
use crate::policy::tasks::{PartResult, Status, Task};
use crate::policy::wait::Wait;
use crate::room::letter::Sections;
use crate::worker::Billing;

pub trait Wording {
    fn phrase(&self, phrase: Phrase) -> String;
    fn notice(&self, notice: &Notice) -> String;
    fn to_worker(&self, text: ToWorker) -> String;
    /// Lists a failed check's errors, and where its whole output is.
    fn check_evidence(&self, check: &Check) -> Vec<String>;
    fn refusal(&self, refusal: Refusal, job: &JobContext) -> Explanation;
    fn halt(&self, halt: &Halt) -> Explanation;
    fn job_ending(&self, conclusion: &Conclusion, job: &JobContext) -> Explanation;
    fn run_ending(&self, conclusion: &RunConclusion, run: &RunContext) -> Explanation;
    /// Says what Ralph itself has to add to the result of a task of the bus.
    fn bus_result(&self, result: &BusResult) -> Sections;
    /// Returns Markdown, in which no text from elsewhere has any markup.
    fn for_the_forge(&self, what: ForTheForge) -> String;
}

/// Why something happened, and what to type next.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    pub why: String,
    pub details: Vec<String>,
    pub next: String,
}

impl Explanation {
    /// Adds details.
    pub fn with(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }

    pub(crate) fn into_ending(self, outcome: Outcome, reason: Reason) -> Ending {
        let Self { why, details, next } = self;
        Ending {
            outcome,
            reason,
            why,
            details,
            next,
        }
    }
}

/// A short text that is part of an event, a prompt or a checkpoint.
#[derive(Clone, Copy)]
pub enum Phrase<'a> {
    Commands(&'a [&'a str]),
    CheckVerdict(&'a CheckSummary),
    /// Why the breaker is not closed.
    BreakerTrouble(&'a Tally),
    BreakerLift(Lift),
    Cut(Cut),
    Finding(&'a Finding),
    /// Which old tests are broken, and why that is suspect.
    BrokenTests(&'a Findings),
    /// What proves an item, for the message of its commit.
    ProofInACommit(&'a ItemProof),
    Remainder(Remainder),
    Cost(&'a Spent),
    /// The text of the desktop notice at a run's end.
    RunEnded(&'a Ending),
    Question(&'a OpenQuestion),
    LongWait(Wait),
    Obstacle(&'a Obstacle),
    /// How a case stands, in one line.
    Standing(&'a Record),
    Withdrawal(Withdrawal),
    /// What became of a call that was under way when Ralph died.
    CallCutOff,
    /// Why a call that went silent at once counts as failed.
    CallWentSilent,
    /// A requirement for which the reviewer can show no code.
    Unexplained(&'a str),
    /// The title of a subtask that closes this gap.
    CloseGap(&'a str),
    /// Why this agent's tasks are left alone.
    AgentCannotWork {
        agent: &'a str,
        why: &'a str,
    },
    /// The label of a checkpoint. `task` is absent for a plan or a goal.
    Checkpoint {
        task: Option<&'a str>,
        moment: Moment<'a>,
    },
}

/// What the worker is told that no template of `templates/prompts/` says.
#[derive(Clone, Copy)]
pub enum ToWorker<'a> {
    /// A person's message.
    Message(&'a Message),
    /// Messages that arrive in the middle of a call.
    Steering(&'a [Message]),
    Answer {
        question: &'a str,
        answer: &'a str,
    },
    /// These commands still run in the background, though the worker has ended its loop.
    TasksStillRun(&'a [String]),
    /// Why a guard rail denies a command.
    Forbidden(&'a Forbidden),
    /// Why a command that the CLI would deny is not approved either.
    NotApproved(&'a approval::Refusal),
    /// A subagent is to work somewhere else than in the job's folder.
    AgentElsewhere,
    /// The user's `before_tool` hook denies a tool, in these words.
    DeniedByHook(&'a str),
    /// The owner has taken this work out, and wants it done again with this note in mind.
    Redo {
        work: &'a str,
        note: &'a str,
    },
    ToolLoop {
        repeats: usize,
    },
    /// Follows a question that is asked in a copy of the project's files.
    InACopy,
    /// Follows a question whose first answer could not be used.
    Rejected(&'a Rejection),
}

/// When a checkpoint was made.
#[derive(Clone, Copy)]
pub enum Moment<'a> {
    StartOfRun(i64),
    AfterLoop(u64),
    BeforeTask(&'a str),
    AfterACheck,
    BeforeRollback(&'a str),
    BeforeUndo(&'a str),
}

/// Something that the user should know, and that ends nothing.
#[derive(Clone, Debug)]
pub enum Notice {
    /// A warning from the settings or from the worker's CLI, in its own words.
    PassedOn(String),
    /// The journal was damaged, and is kept under this name.
    JournalSetAside(PathBuf),
    PermissionsUnchecked,
    /// The forge does not answer, and is asked again after this wait.
    ForgeIsAway {
        cause: String,
        wait: Duration,
    },
    /// The issue or the pull request with this number has come to stand so.
    CaseChanged(u64, Box<Record>),
    /// The issue with this number cannot be looked at, for this cause.
    CaseUnreadable(u64, String),
    /// The issue that is the goal was written by this person, who has no write access.
    StrangersIssue(String),
    NoLabelledIssue(String),
    NothingToHandIn,
    /// A pull request will also hold so many of the user's own commits, which its base lacks.
    UnpushedCommits(usize),
    /// The work is done in order, though `--parallel` was given.
    InOrder(WhyInOrder),
    /// These files have uncommitted changes.
    Uncommitted {
        paths: Vec<String>,
        is_work_done_elsewhere: bool,
    },
    /// These files were saved during a call, while none of the worker's tools ran.
    EditsOfTheOwner(Vec<String>),
    /// The worker has reset or deleted the queue's file, and Ralph has put it back.
    QueueRestored,
    /// A file of a worktree is in no commit.
    LeftOut(LeftOut),
    /// The files that were left out have been moved to this folder.
    SetAside(PathBuf),
    SubmoduleMissing {
        path: String,
        cause: String,
    },
    UnpricedCall,
    Billing(Billing),
    /// Calls are paid overage from here on, as the settings allow.
    OnOverage,
    /// The ntfy server cannot be used, for this cause.
    NtfyFails(String),
    /// The worker deleted these instructions, and Ralph has put them back.
    InstructionsRestored(Vec<String>),
    /// An answer cannot be used for this reason, and the question is asked again.
    AskingAgain(String),
    /// A model gave a subtask a check that the worker itself may not run.
    CheckLeftOut {
        check: String,
        title: String,
    },
    HookTrouble {
        hook: String,
        trouble: hook::Trouble,
    },
    /// A task's first check shows failures that it does not show in the user's checkout.
    RedOnlyInTheWorktree,
    /// These jobs did not finish, and their changes lie in the folder in which a new one starts.
    UnfinishedWork(Vec<String>),
    BadReport(BadReport),
    /// These files changed during a trial, and the changes are merged into their new versions.
    EditsMerged(Vec<String>),
    /// The command of `holdout`, or its files, lie in these places of the project.
    HoldoutInSight(Vec<String>),
    /// A task's worktree could not be removed, for this cause.
    WorktreeKept(String),
    /// The file of the queue, or of the plan, cannot be used, for this cause.
    QueueBroken(String),
    /// A task has ended with this status twice, and is pending once more.
    TaskKeepsReturning(Status),
    QueueRefilled,
    QueueIdle,
    /// The room's registry cannot be read, for this cause.
    RegistryBroken(String),
    AgentSetAside(String),
    AwaitsApproval {
        agent: String,
        task: String,
        request: String,
    },
}

#[derive(Clone, Debug)]
pub enum WhyInOrder {
    IsAGoal,
    /// The plan of this name says of no items that they are independent.
    NoMarks(String),
    /// It has begun as one job, on this branch.
    HasBegunOn(String),
}

/// A file that Ralph does not commit, though the worker has written it.
#[derive(Clone, Debug)]
pub struct LeftOut {
    pub path: String,
    pub why: WhyLeftOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhyLeftOut {
    Secrets,
    Huge,
    /// It holds instructions for Ralph.
    Instructions,
    /// It is the edited copy of a file that the user keeps out of git.
    Untracked,
}

impl Notice {
    pub(crate) fn is_warning(&self) -> bool {
        !matches!(
            self,
            Self::QueueRefilled
                | Self::QueueIdle
                | Self::Billing(_)
                | Self::CaseChanged(..)
                | Self::NothingToHandIn
                | Self::EditsOfTheOwner(_)
                | Self::SetAside(_)
        )
    }
}

/// What is known about a job whose finish is refused, or that ends.
pub struct JobContext<'a> {
    pub job: &'a JobState,
    pub rules: &'a Rules,
    pub questions: &'a Questions,
    pub suspects: &'a [Suspect],
    /// What proves the work that was finished before this job's end.
    pub earlier_proof: &'a Summary,
    pub plan: &'a Plan,
    /// The branch that its work is merged into, if any.
    pub base_branch: Option<&'a str>,
    /// What to type to sign its worker in.
    pub sign_in: &'a str,
    /// What came of its subtasks, if it joins their results.
    pub parts: &'a [PartResult],
}

/// What is known about a run that ends.
pub struct RunContext<'a> {
    pub state: &'a State,
    /// The tasks of its source.
    pub tasks: &'a [Task],
    /// The ids of failed tasks, each with the branch that keeps its work.
    pub kept_branches: &'a [(String, String)],
    /// The checkpoint from before a task that has broken the checkout.
    pub checkpoint: Option<u64>,
    /// Whether the run's own branch holds no change.
    pub is_branch_empty: bool,
}

/// How a task of the bus has ended.
pub struct BusResult<'a> {
    pub task_id: &'a str,
    pub end: &'a JobEnd,
    pub conclusion: &'a Conclusion,
    pub has_started: bool,
    /// The whole paths of the files that it changed.
    pub files: &'a [String],
}

/// What Ralph writes on a forge.
#[derive(Clone, Copy)]
pub enum ForTheForge<'a> {
    /// Its one comment on an issue.
    Comment(&'a Record),
    Pull(&'a PullContent<'a>),
    /// The worker's reply to a comment, after a round that has left the branch at this commit.
    Reply {
        text: &'a str,
        commit: &'a str,
    },
}

/// What a pull request tells of its work.
pub struct PullContent<'a> {
    pub asked: &'a str,
    pub ending: &'a Ending,
    /// What the trials of each of its jobs have shown.
    pub findings: Vec<&'a Findings>,
    pub open_items: &'a [String],
    pub assumptions: &'a [String],
    pub spent: Spent,
    pub round: u32,
    /// How many of its commits are the user's own, which its base lacks.
    pub foreign_commits: usize,
}

/// Why a job is no longer to work on its case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withdrawal {
    IssueClosed,
    Unlabelled,
    PullClosed,
    /// It was closed, or lacked the label, before any work began.
    NotOnOffer,
    /// Another Ralph has claimed it.
    TakenOver,
}
