//! The ways to look at a run: the monitor, the live view, the report and the JSON.

mod json;
mod live;
mod monitor;
mod report;
mod tmux;

/// Text with HTML, a terminal escape and wide characters, written as the inside of a JSON string.
const HOSTILE_TEXT: &str =
    r"<img src=x onerror=document.title=1></pre><script>document.title=2</script> \u001b[2J 写🎉";
