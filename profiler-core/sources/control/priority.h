// Lets the log's reader run ahead of the programs whose events it has to keep up with.
#pragma once

namespace iopro {

// Raises the calling thread, and so the threads and processes that it starts from then on.
class RaisedPriority {
 public:
  RaisedPriority();
  RaisedPriority(const RaisedPriority&) = delete;
  RaisedPriority& operator=(const RaisedPriority&) = delete;
  ~RaisedPriority() { give_up(); }

  // Puts the calling thread back at the priority that there was before.
  void give_up() const;

 private:
  int original_nice_;
};

}  // namespace iopro
